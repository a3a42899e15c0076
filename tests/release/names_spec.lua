-- Every name that the release documented. See README.md: these lists only ever stay as they are.
local cl = require "clengine"
local mpi = require "support.mpi"
local support = require "support"

-- A name that ends in () is a function.
local function assert_has(owner, names)
  local missing = {}
  for name, brackets in names:gmatch "([%w_]+)(%(?)" do
    local is_known, value = pcall(function()
      return owner[name]
    end)
    if not is_known or value == nil or (brackets ~= "" and type(value) ~= "function") then
      missing[#missing + 1] = name
    end
  end
  assert.are.same({}, missing)
end

local MODULES = {
  clengine = [[array() can_write() clock() context() copy_rect() devices() encode_jpeg() encode_png()
    is_interruption() is_terminal() kind() local_memory() methods open_objects() select_devices() sizeof()
    struct() value() vector_width() version write_file() write_jpeg() write_png()]],
  ["clengine.algorithms"] = [[map() reduce() argmin() argmax() scan() sort() sort_by_key() compact()
    histogram() random()]],
  ["clengine.chart"] = "line() heatmap()",
  ["clengine.cli"] = [[run() parser() parse() number_option() whole_option() numbers() usage_error()
    check_usage() fail() stop() FAILED INTERRUPTED check_outputs() split_path() warn() warnings print() note()
    progress() end_progress() silence() progress_bar() json() print_json() require()]],
  ["clengine.cyk"] = "grammar() load() parser() format_chart() sentences() options() MOST_BYTES",
  ["clengine.errors"] = [[raise() caller() expect() check_choice() check_options() check_receiver() describe()
    escape() is_interruption() report()]],
  ["clengine.geometry"] = [[dot() cross() length() unit() scale() advance() rotate() transform() transpose()
    invert()]],
  ["clengine.knapsack"] = "new() read() parse() generate() sweep() sweep_options() METHODS CLASSES MOST_BYTES",
  ["clengine.miner"] = "new() mine() verify() job()",
  ["clengine.npy"] = "load() save() header()",
  ["clengine.pingpong"] = "run() options() sizes() format()",
  ["clengine.ranks"] = [[rank count is_root is_job device() devices() from_root() share() map() race() gather()
    defer_termination() credit() shares()]],
  ["clengine.raycast"] = "new() render() save() is_jpeg() options() phantom() MAX_VOXELS MAX_AXIS",
  ["clengine.raycast.import"] = "read()",
  ["clengine.raycast.knots"] = "read() parse() check()",
  ["clengine.shell"] = "quote() word()",
  ["clengine.testing"] = "assert_close() difference() check_tolerance()",
  ["clengine.text"] = "read() normalise() lines() cells() number()",
  ["clengine.tiles"] = "cover()",
  ["clengine.tune"] = "time() sweep() fastest() configurations() merge() write()",
  ["clengine.viewer"] = "run()",
  ["clengine.volume"] = "load() new() statistics() histogram() describe()",
  ["clengine.volume.flags"] = "add() take()",
  -- A copy of one of the release's scripts uses these.
  ["clengine.cyk.flags"] = "parser() options()",
  ["clengine.knapsack.flags"] = "parser() options() paths() sweep_options()",
  ["clengine.miner.flags"] = "parser() job() resuming() TAKE_ANY_TEXT",
  ["clengine.miner.team"] = "new()",
  ["clengine.pingpong.flags"] = "parser() options() paths()",
  ["clengine.raycast.flags"] = "parser() options() paths() for_slice()",
  ["clengine.raycast.team"] = "tile_side()",
  ["clengine.viewer.command"] = "run()",
}

local function small_volume()
  local voxels = cl.array("short", { 0, 0, 0, 50, 100, 150, 200, 250 })
  return require("clengine.volume").new { voxels = voxels, dims = { 2, 2, 2 }, modality = "MR" }
end

describe("the release's names:", function()
  for name, names in pairs(MODULES) do
    it(name, function()
      assert_has(require(name), names)
    end)
  end

  it("the engine's objects", function()
    local ctx <close> = cl.context()
    assert_has(cl.methods, "array buffer context event image kernel program queue sampler struct")
    assert_has(
      ctx,
      "buffer() image() sampler() program() program_file() queue() finish() flush() marker() barrier() device"
    )
    assert_has(
      ctx.device,
      [[index name type vendor version driver_version language_version extensions platform platform_vendor
      platform_version platform_extensions compute_units clock_mhz native_float_width double max_group
      max_group_sizes max_parameter_bytes timer_resolution_ns global_memory max_allocation local_memory
      constant_memory cache cache_line alignment_bits unified_memory images max_image2d_width
      max_image2d_height max_image3d_width max_image3d_height max_image3d_depth]]
    )
    local struct = cl.struct("Released", { { "tags", "uchar", 4 } })
    assert_has(struct, "name size alignment fields declaration()")
    assert_has(struct.fields[1], "name type offset length")
    assert_has(cl.value("int", 1), "type")

    local program = ctx:program "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(int n) {}"
    local kernel, event = program:kernel "k", ctx:buffer("int", 1):fill(1)
    assert_has(kernel.parameters[1], "name type kind")
    assert_has(event:times(), "queued submitted started ended")
    for object, names in pairs {
      [cl.array("int", 1)] = "totable() tostring() slice() view() fill() copy() type bytes",
      [ctx:buffer("int", 1)] = "read() write() fill() copy() map() unmap() slice() view() type bytes access context",
      [ctx:image { size = { 1, 1 } }] = "read() write() fill() copy() size format channels type context",
      [ctx:queue()] = "finish() flush() marker() barrier()",
      [ctx:sampler()] = "",
      [event] = "wait() status() seconds() times()",
      [program] = "kernel() kernel_names log context",
      [kernel] = [[set() enqueue() name parameters context max_group group_multiple required_group
        local_memory private_memory]],
    } do
      assert_has(object, names .. " close() closed")
    end
  end)

  it("the toolkit's objects", function()
    local ctx <close> = cl.context()
    local tune, npy = require "clengine.tune", require "clengine.npy"
    local function run()
      return 1
    end
    assert_has(require("clengine.algorithms").random(1), "uniform() normal() seed stream block")
    assert_has(tune.time(run), "seconds min max spread samples")
    local sweep = tune.sweep {
      sizes = { 1 },
      setup = function()
        return { run = run }
      end,
    }
    assert_has(sweep, "rows axes best")
    assert_has(sweep.best, "index device device_index size status seconds min max spread")
    local path = support.folder() .. "/a.npy"
    npy.save(path, ctx:buffer("uchar", 8), { 2, 2, 2 })
    assert_has(npy.header(path), "type shape order big_endian count")
    assert_has(small_volume(), "voxels dims affine spacing orientation slope intercept warnings modality")
    assert_has(
      require("clengine.volume").describe(ctx, small_volume()),
      "dims type volumes spacing orientation modality warnings min max mean"
    )
  end)

  it("the ray caster's objects", function()
    local ctx <close> = cl.context()
    local renderer <close> = require("clengine.raycast").new(ctx, small_volume(), { size = { 8, 8 } })
    assert_has(renderer:render { preset = "surface" }, "pixels width height is_transparent samples seconds")
    assert_has(
      renderer,
      [[set() render() render_together() camera() sphere() suits() needs_build() close() options preset window
      warnings]]
    )
    assert_has(renderer:camera(), "eye distance forward right down")
  end)

  it("the parser's objects", function()
    local ctx <close> = cl.context()
    local cyk = require "clengine.cyk"
    local grammar = cyk.grammar({ { "S", { "a" }, label = "leaf", weight = 1 } }, { name = "tiny" })
    local parser <close> = cyk.parser(ctx, grammar, { best = true, chart = true })
    assert_has(grammar, "survey_terminals() name rules start is_weighted warnings")
    assert_has(parser, "parse() parse_all() close() seconds")
    assert_has(parser:parse "a", "accepted length tree log2p derivation labels chart tokens")
    assert_has(parser:parse("a").derivation, "symbol label first last")
    assert_has(parser:parse "b", "unknown reason")
    assert_has(parser:parse("b").unknown, "word position")
  end)

  it("the knapsack solver's objects", function()
    local ctx <close> = cl.context()
    local knapsack = require "clengine.knapsack"
    local solver <close> = knapsack.new(ctx)
    local instance = knapsack.parse("1 5\n3 4\n", "tiny")[1]
    assert_has(solver, "solve() close()")
    assert_has(instance, "profits weights capacity profit_places weight_places warnings")
    assert_has(solver:solve(instance), "value weight exact items seconds cells states")
  end)

  it("the miner's objects", function()
    local ctx <close> = cl.context()
    local job = { address = "kexample00", block = "000000000000", work = 1 << 40 }
    local search <close> = require("clengine.miner").new(ctx, job)
    assert_has(search, "run() set() stop() progress() close() job")
    assert_has(search:run(), "address block work nonce hash score counter device")
    assert_has(search:progress(), "hashes seconds rate expected_seconds bases")
  end)

  it("clengine.window", function()
    if not package.searchpath("clengine.window", package.cpath) then
      return pending "this build has no window"
    end
    local env = require("support.desktop").isolation(support.folder())
    env.SDL_VIDEODRIVER = "dummy"
    local script = [[
      local window <close> = require("clengine.window").open("title", 8, 8)
      for name in ("show poll size set_title close"):gmatch "%S+" do assert(window[name], name) end]]
    local result = support.clengine({ "-e", script }, { env = env })
    assert.are.equal(0, result.status, result.errors)
  end)

  it("MPI's modules", function()
    if not mpi.available then return pending(mpi.MISSING) end
    mpi.check(
      1,
      [=[
      local function has(owner, names)
        for name in names:gmatch "%S+" do assert(owner[name] ~= nil, name) end
      end
      local mpi, MPI = require "clengine.mpi", require "MPI"
      assert(type(require "clengine.mpi.launch") == "function")
      has(mpi, [[world rank size processor_name local_rank local_size cores device devices abort finalize
        defer_termination]])
      has(mpi.world, [[send send_array receive receive_array isend isend_array ireceive_array probe broadcast
        broadcast_array gather gather_array allgather allgather_array scatter scatter_array reduce reduce_array
        allreduce allreduce_array rank size handle barrier split duplicate close]])
      has(mpi.world:isend(1, 0), "wait test")
      mpi.world:receive()
      has(require "buffer", "new_buffer sizeof get_typed set_typed int char float double")
      has(MPI.Status(), "source tag error MPI_SOURCE MPI_TAG MPI_ERROR")
      has(MPI, [[Init Initialized Finalize Finalized Abort Wtime Wtick Get_processor_name Get_version Error_string
        Type_size Comm_rank Comm_size Comm_compare Comm_dup Comm_split Comm_split_type Comm_free Send Ssend Rsend
        Recv Isend Issend Irsend Irecv Sendrecv Sendrecv_replace Probe Iprobe Get_count Wait Waitall Waitany
        Waitsome Test Testall Testany Testsome Cancel Test_cancelled Request_free Barrier Bcast Gather Gatherv
        Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv Reduce Allreduce Reduce_scatter_block Scan Exscan
        Comm Request Status
        COMM_WORLD COMM_SELF COMM_NULL REQUEST_NULL IN_PLACE ANY_SOURCE ANY_TAG PROC_NULL ROOT UNDEFINED IDENT
        CONGRUENT SIMILAR UNEQUAL COMM_TYPE_SHARED MAX_PROCESSOR_NAME MAX_OBJECT_NAME MAX_ERROR_STRING
        MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR MAXLOC MINLOC
        CHAR SIGNED_CHAR UNSIGNED_CHAR BYTE PACKED SHORT UNSIGNED_SHORT INT UNSIGNED LONG UNSIGNED_LONG LONG_LONG
        LONG_LONG_INT UNSIGNED_LONG_LONG FLOAT DOUBLE LONG_DOUBLE INT8_T INT16_T INT32_T INT64_T UINT8_T UINT16_T
        UINT32_T UINT64_T FLOAT_INT DOUBLE_INT LONG_INT SHORT_INT 2INT LONG_DOUBLE_INT
        SUCCESS ERR_BUFFER ERR_COUNT ERR_TYPE ERR_TAG ERR_COMM ERR_RANK ERR_REQUEST ERR_ROOT ERR_GROUP ERR_OP
        ERR_TOPOLOGY ERR_DIMS ERR_ARG ERR_UNKNOWN ERR_TRUNCATE ERR_OTHER ERR_INTERN ERR_IN_STATUS ERR_PENDING
        ERR_LASTCODE]])]=]
    )
  end)
end)
