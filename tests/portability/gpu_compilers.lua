-- What tests/gpu_compilers.sh runs on a folder of programs. Each file's first line is a comment with its flags.
local shell = require "clengine.shell"

local CLANG = "clang-15 -x cl -cl-std=CL1.2 -O3 -w -Xclang -finclude-default-header "

-- Each command's output gives, for each kernel, its registers and the bytes or registers that it spills. Intel's
-- gives every kernel 128 registers, and tells only of those that spill.
local TARGETS = {
  {
    name = "Intel Xe-LP",
    command = 'ocloc compile -file "$1" -device tgllp -options "$2" -out_dir "$1.intel"',
    read = function(output, found)
      for name, spilled in
        output:gmatch "kernel ([%w_]+) +compiled SIMD%d+ allocated %d+ regs and spilled around (%d+)"
      do
        found(name, 128, spilled)
      end
    end,
  },
  {
    name = "NVIDIA sm_75",
    command = CLANG
      .. "-target nvptx64--nvidiacl -march=sm_75 -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc "
      .. '$2 -S "$1" -o "$1.ptx" && ptxas -v -arch=sm_75 "$1.ptx" -o "$1.cubin"',
    read = function(output, found)
      for name, spilled, registers in
        output:gmatch "entry function '([%w_]+)'.-(%d+) bytes spill stores.-Used (%d+) reg"
      do
        found(name, registers, spilled)
      end
    end,
  },
  {
    name = "AMD gfx1030",
    command = CLANG
      .. "-target amdgcn-amd-amdhsa -mcpu=gfx1030 --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode "
      .. '$2 -S "$1" -o -',
    read = function(output, found)
      for name, registers, spilled in
        output:gmatch "%.symbol: +([%w_]+)%.kd.-%.vgpr_count: +(%d+).-%.vgpr_spill_count: +(%d+)"
      do
        found(name, registers, spilled)
      end
    end,
  },
}

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read "a"
end

-- The three compilers run side by side.
local function compile(path, flags)
  local pipes, outputs = {}, {}
  for position, target in ipairs(TARGETS) do
    local words =
      { "sh -c", shell.quote(target.command), "sh", shell.quote(path), shell.quote(flags), "2>&1" }
    pipes[position] = assert(io.popen(table.concat(words, " ")))
  end
  for position, pipe in ipairs(pipes) do
    outputs[position] = { text = pipe:read "a", has_compiled = pipe:close() }
  end
  return outputs
end

local rows, names, seen, faults, count = {}, {}, {}, 0, 0
for path in assert(io.popen("ls -d " .. shell.quote(arg[1]) .. "/*.cl")):lines() do
  local source = read(path)
  local file = source:match '\n#line 1 "([^"]+%.cl)"' or "source"
  local flags = source:match "^// ([^\n]*)":gsub("%-cl%-kernel%-arg%-info", "")
  count = count + (seen[source] and 0 or 1)
  for position, output in ipairs(seen[source] and {} or compile(path, flags)) do
    local target = TARGETS[position]
    -- libclc has no images for NVIDIA, so there only the forms without them are checked.
    local needs_images = output.text:find "Unresolved extern function '[%w_]*sampler"
      or output.text:find "Unresolved extern function '[%w_]*image"
    if not (output.has_compiled or needs_images) then
      faults = faults + 1
      print(("%s does not compile for %s:\n%s"):format(file, target.name, output.text:sub(-2000)))
    end
    target.read(output.text, function(kernel, registers, spilled)
      local name = file:gsub("^kernels/", "") .. ": " .. kernel
      if not rows[name] then
        rows[name], names[#names + 1] = { {}, {}, {} }, name
      end
      local cell = rows[name][position]
      cell.registers = math.max(cell.registers or 0, tonumber(registers) or 0)
      cell.spilled = math.max(cell.spilled or 0, tonumber(spilled))
    end)
  end
  seen[source] = true
end

table.sort(names)
local LINE = "%-44s %-20s %-20s %s"
print(LINE:format("Registers, at most over the variants", TARGETS[1].name, TARGETS[2].name, TARGETS[3].name))
for _, name in ipairs(names) do
  local cells = {}
  for position, cell in ipairs(rows[name]) do
    local spills = (cell.spilled or 0) > 0
    cells[position] = ((cell.registers or 0) > 0 and cell.registers or "fits")
      .. (spills and ", SPILLS " .. cell.spilled or "")
    faults = faults + (spills and 1 or 0)
  end
  print(LINE:format(name, table.unpack(cells)))
end
print(("%d programs, %d kernels, %d faults"):format(count, #names, faults))
os.exit(faults == 0 and #names > 0)
