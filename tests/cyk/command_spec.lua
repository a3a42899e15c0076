local json = require "dkjson"
local mpi = require "support.mpi"
local support = require "support"

describe("cyk.lua", function()
  local folder = support.folder()
  local sums = support.write(folder .. "/sums.pcfg", "E -> E '+' E [0.25] | 'n' [0.5] | '\"\xE9' [0.25]\n")

  local function cyk(words, input, env)
    return support.clengine({ "cyk", table.unpack(words) }, { input = input, env = env })
  end
  local function decoded(result, status)
    assert.are.equal(status or 0, result.status, result.errors)
    local object, stop = json.decode(result.output)
    assert.are.equal("\n", result.output:sub(stop))
    return object
  end

  it("prints the example's chart and verdict", function()
    local result = cyk {}
    assert.are.same({ 0, "" }, { result.status, result.errors })
    support.assert_contains(
      result.output,
      "4 | A |\n3 | B | A |\n2 | . | B | A |\n1 | C | C | B | C |\n    2   2   1   2\n1: accepted\n"
    )
  end)

  it("gives each sentence a verdict under its line number", function()
    local result = cyk({ sums, "--count", "--best" }, "\xEF\xBB\xBFn + n\r\n\r\nn + m\r\nn +")
    assert.are.same({ 0, "" }, { result.status, result.errors })
    assert.are.equal(
      "1: accepted, 1 tree, log2 p = -4.000000\n(E (E n) + (E n))\n"
        .. '3: rejected, unknown word "m" at position 3\n4: rejected\n',
      result.output
    )
  end)

  it("prints one JSON object", function()
    local object = decoded(cyk({ sums, "-", "--count", "--best", "--json" }, 'n + n + n\nm\n"\xE9\n'))
    assert.is_true(object.seconds > 0)
    assert.are.same(
      { true, "2", -7 },
      { object.results[1].accepted, object.results[1].count, object.results[1].log2p }
    )
    assert.are.same({ false, "0" }, { object.results[2].accepted, object.results[2].count })
    assert.are.equal('(E "é)', object.results[3].tree)
    assert.are.same({}, decoded(cyk({ sums, "--count", "--json" }, "")).results)
  end)

  it("takes characters, costs and another start symbol", function()
    local grammar =
      support.write(folder .. "/costs.cfg", "S -> 'x'\nT -> 'a' 'b' [5] | 'a' B [1]\nB -> 'b' [2]")
    local result = cyk({ grammar, "--chars", "--cheapest", "--start", "T" }, "ab")
    assert.are.equal("1: accepted, weight 3\n(T a (B b))\n", result.output)
    support.assert_refused(
      cyk({ grammar, "--cheapest", "--start", "t" }, "a b"),
      2,
      "--start",
      "did you mean 'T'"
    )
  end)

  it("fails for a sentence that is too long, after the others", function()
    local result = cyk({ sums, "--count", "--json" }, "n\n" .. ("n + "):rep(50000) .. "n\nn + n\n")
    local results = decoded(result, 1).results
    assert.are.same({ true, true, true }, { results[1].accepted, results[2].refused, results[3].accepted })
    support.assert_refused(result, 1, "line 2", "100001 tokens", "1024 MiB")
  end)

  it("needs no more memory for 100,000 sentences than for 10,000", function()
    local function peak_mib(count)
      local command = { "/usr/bin/time", "--format=%M", support.executable, "cyk", sums, "--count" }
      local result = support.run(command, { input = ("n + n + n + n + n\n"):rep(count) })
      support.assert_contains(result.output, count .. ": accepted, 14 trees\n")
      return tonumber(result.errors) / 1024
    end
    peak_mib(1) -- compiling the kernel would set the peak
    assert.is_true(peak_mib(100000) < peak_mib(10000) + 10)
  end)

  it("runs on a GPU whose driver describes no parameters", function()
    local env = support.acting_driver "gpu no-arg-info"
    local result = decoded(cyk({ sums, "--count", "--best", "--json" }, "n + n + n\nn\n", env)).results[1]
    assert.are.same({ "2", -7 }, { result.count, result.log2p })
    assert.are.equal("1: accepted\n2: rejected\n", cyk({ sums }, "n + n\nn n\n", env).output)
    support.assert_refused(cyk({ sums, "--best", "--precision", "double" }, "n", env), 1, "no double")
  end)

  it("shares its sentences under mpirun, with the same results", function()
    if not mpi.available then return pending(mpi.MISSING) end
    local words = { "cyk", sums, "--count", "--best", "--json", "--memory", "8" }
    local options = { input = "n\nn + n + n\n\nm\n" .. ("n "):rep(2000) .. "\nn + n\n" }
    local alone = decoded(support.clengine(words, options), 1)
    local job = mpi.clengine(2, words, options)
    local shared = decoded(job, 1)
    assert.are.equal(5, #shared.results)
    assert.are.same(alone.results, shared.results)
    assert.are.same({ { 3, 2 } }, { shared.shares, alone.shares })
    support.assert_contains(job.errors, "refused line 5")
    assert.are.same({ 1, 0 }, decoded(mpi.clengine(2, { "cyk", "--count", "--json" })).shares)
  end)

  it("warns of an undefined nonterminal, and goes on", function()
    local result = cyk({ support.write(folder .. "/loose.cfg", "S -> 'a' | T"), "--count" }, "a")
    support.assert_refused(result, 0, "warning", "loose.cfg", "T (line 1)")
    assert.are.equal("1: accepted, 1 tree\n", result.output)
  end)

  it("warns of terminals that no token can equal", function()
    local grammar = support.write(folder .. "/words.cfg", "S -> 'a' | ' '\nS -> 'if' | 'é'")
    support.assert_refused(cyk({ grammar, "--count" }, "a"), 0, 'match nothing: " " (line 1)\n')
    support.assert_refused(cyk({ grammar, "--count", "--chars" }, "a"), 0, 'match nothing: "if" (line 2)\n')
  end)

  it("advises a flag, where the library would name its option", function()
    support.assert_contains(cyk({ sums }, "n+n").output, "or use --chars")
  end)

  it("skips a line of spaces beyond ASCII", function()
    assert.are.equal("2: accepted, 1 tree\n", cyk({ sums, "--count" }, "\u{A0}\n\u{FEFF}n\n").output)
  end)

  it("closes its JSON object when the input goes bad part of the way", function()
    local object = decoded(cyk({ sums, "--count", "--json" }, "n\n" .. ("\n"):rep(70000) .. "\0"), 1)
    assert.is_true(object.results[1].accepted)
    support.assert_contains(object.error, "NUL bytes")
  end)

  it("closes its JSON object after Ctrl-C during a write", function()
    local script = [[
      mkfifo "$1/pipe"
      env --default-signal=INT "$0" cyk "$2" "$3" --count --json > "$1/pipe" &
      { dd bs=1 count=1 status=none; kill -INT $!; cat; } < "$1/pipe"
      wait $!]]
    local many = support.write(folder .. "/many.txt", ("n\n"):rep(100000))
    local result = support.run { "bash", "-c", script, support.executable, folder, sums, many }
    assert.are.equal("interrupted", decoded(result, 130).error)
  end)

  it("gives one line for a mistake", function()
    support.assert_refused(
      cyk { support.write(folder .. "/bad.cfg", "S -> 'a'\nS = 'b'") },
      1,
      "bad.cfg:2:3:"
    )
    support.assert_refused(cyk { folder .. "/none.cfg" }, 1, "cannot read", "none.cfg")
    support.assert_refused(cyk { sums, folder .. "/none.txt" }, 1, "cannot read", "none.txt")
    support.assert_refused(cyk { sums, folder, "--count" }, 1, "cannot read", "directory")
    support.assert_refused(cyk { "-" }, 2, "standard input")
    support.assert_refused(cyk { "--memory", "0" }, 2, "memory")
    support.assert_refused(cyk { "--schedule", "row" }, 2, "rows")
  end)
end)
