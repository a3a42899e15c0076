--- The CYK parser beside plain sparse C and NLTK. Every contender's answers are checked against the others'.
local cl = require "clengine"
local cyk = require "clengine.cyk"
local growth = require "bench.growth"
local harness = require "bench.harness"
local text = require "clengine.text"

local DYCK = "S -> S S | '(' S ')' | '[' S ']' | '(' ')' | '[' ']'\n"

local function data(name, folder)
  name = (folder or "grammars") .. "/" .. name
  if harness.alone and not harness.data then harness.skip "CLENGINE_TEST_DATA" end
  assert(harness.data and harness.data ~= "", "set CLENGINE_TEST_DATA to a folder with " .. name)
  return harness.data .. "/" .. name
end

local function save(name, contents)
  cl.write_file(harness.work .. "/" .. name, contents)
  return harness.work .. "/" .. name
end

--- Binary rules with shared prefixes, and unary ones, as plain.c reads them.
local function write_plain_problem(problem)
  local grammar, numbers, count, binary, unary = cyk.load(problem.grammar), {}, 0, {}, {}
  local function number(symbol)
    local key = type(symbol) == "table" and "'" .. symbol[1] or symbol
    if not numbers[key] then
      numbers[key], count = count, count + 1
    end
    return numbers[key]
  end
  local function add(list, first, second, parent, weight)
    list[#list + 1] = ("%07d %07d %07d %.17g"):format(first, second, parent, weight or 1)
  end
  for _, rule in ipairs(grammar.rules) do
    local first = number(rule[2])
    for i = 3, #rule - 1 do
      local prefix = first .. " " .. number(rule[i])
      if not numbers[prefix] then add(binary, first, number(rule[i]), number(prefix)) end
      first = number(prefix)
    end
    add(#rule == 2 and unary or binary, first, number(rule[#rule]), number(rule[1]), rule.weight)
  end

  local lines, longest = { "" }, 0
  for _, list in ipairs { binary, unary } do
    table.sort(list)
    lines[#lines + 1] = #list .. "\n" .. table.concat(list, "\n")
  end
  for _, sentence in ipairs(problem.sentences) do
    local words = {}
    for word in sentence:gmatch "%S+" do
      words[#words + 1] = numbers["'" .. word] or -1
    end
    lines[#lines + 1], longest = #words .. " " .. table.concat(words, " "), math.max(longest, #words)
  end
  lines[1] = ("%d %d %d %d"):format(problem.mode == "count" and 1 or 0, count, number(grammar.start), longest)
  return save("problem.txt", table.concat(lines, "\n"))
end

--- Functions that each run one contender on a problem, and return its seconds of parsing and of the whole process.
local function contenders_for(problem)
  local path, plain_path, agreed = save("sentences.txt", table.concat(problem.sentences, "\n")), nil, {}
  local function check(name, i, answer)
    agreed[i] = agreed[i] or answer
    assert(
      math.abs(answer - agreed[i]) < 1e-6,
      ("%s: %s, not %s, for sentence %d"):format(name, answer, agreed[i], i)
    )
  end
  return {
    clengine = function()
      local flags = problem.mode and { "--" .. problem.mode } or {}
      local object, run = harness.run_json { harness.clengine, "cyk", problem.grammar, path, "--json", flags }
      for i, result in ipairs(object.results) do
        check("clengine", i, tonumber(result.count) or result.log2p or (result.accepted and 0 or math.huge))
      end
      return object.seconds, run.seconds
    end,
    C = function()
      plain_path = plain_path or write_plain_problem(problem)
      local run, total =
        harness.run { harness.build .. "/bench/cyk/plain", plain_path, problem.repeats or 1 }, 0
      for i, line in text.lines(run.output) do
        local answer, seconds = line:match "(%S+) (%S+)"
        check("C", i, tonumber(answer) or -math.huge)
        total = total + tonumber(seconds)
      end
      return total, run.seconds
    end,
    NLTK = function()
      local driver = harness.root .. "/tests/bench/cyk/nltk_driver.py"
      local object, run = harness.run_json { "/usr/bin/python3", driver, problem.mode, problem.grammar, path }
      harness.versions.NLTK = object.version
      for i, answer in ipairs(object.answers) do
        check("NLTK", i, answer)
      end
      return object.seconds, run.seconds
    end,
  }
end

--- A slow peer runs once, between two of our turns.
local function race(problem, peer, row)
  local all, timed = contenders_for(problem), {}
  for _, name in ipairs { "clengine", peer } do
    timed[name] = function()
      return 1000 * select(problem.is_whole_process and 2 or 1, all[name]())
    end
  end
  timed.clengine() -- fills the driver's cache
  if problem.is_slow and not harness.alone then
    local before, theirs = timed.clengine(), timed[peer]()
    row.figures =
      { clengine = harness.median { before, timed.clengine(), timed.clengine() }, [peer] = theirs }
  else
    row.figures = harness.in_turns(timed)
  end
  row.unit = "ms"
  harness.compare(row)
end

local function gum(shortest, longest)
  local sentences = {}
  for _, line in text.lines(text.read(data "gum_sentences.txt")) do
    local length = select(2, line:gsub("%S+", ""))
    if length >= shortest and length <= longest then sentences[#sentences + 1] = line end
  end
  return { grammar = data "gum.pcfg", sentences = sentences, mode = "best" }
end

local function commandtalk()
  local sentences = {}
  for sentence in text.read(data "commandtalk_sentences.txt"):gmatch "\n%d+ : ([^\n]*)" do
    sentences[#sentences + 1] = sentence
  end
  return { grammar = data "commandtalk.cfg", sentences = sentences, mode = "count" }
end

local function dyck(length)
  local tokens, closers = {}, {}
  math.randomseed(length)
  for i = 1, length do
    if #closers > 0 and (#closers > length - i or math.random(2) == 1) then
      tokens[i] = table.remove(closers)
    else
      local kind = math.random(2)
      tokens[i], closers[#closers + 1] = ("(["):sub(kind, kind), (")]"):sub(kind, kind)
    end
  end
  return {
    grammar = save("dyck.cfg", DYCK),
    sentences = { table.concat(tokens, " ") },
    is_slow = length > 4096,
  }
end

local function scale()
  local best = { harness.clengine, "cyk", "--best" }
  local sums = save("sums.pcfg", "E -> E '+' E [0.25] | 'n' [0.75]\n")
  growth.measure("%s sentences", 5000, function(count)
    return { best, sums, save(count .. "-sums.txt", ("n + n + n + n + n\n"):rep(count)) }
  end, { time = 12, memory = 1.1 })
  growth.measure("A sum of %s terms", 100, function(terms)
    return { best, sums, save(terms .. "-terms.txt", ("n + "):rep(terms - 1) .. "n") }
  end, { time = 1000, memory = 100 })
  local sentences = save("pairs.txt", ("x x x x x x x x a7 b7\n"):rep(20))
  growth.measure("%s rules", 10000, function(rules)
    local lines = {}
    for i = 1, rules // 4 do
      lines[i] = ("S -> A# B#\nA# -> 'a#' | 'x' A#\nB# -> 'b#'\n"):gsub("#", i)
    end
    return { best, save(rules .. ".cfg", table.concat(lines)), sentences }
  end, { time = 15, memory = 10 })
end

--- Sentences of one shape over a vocabulary that grows with their number.
local function write_treebank(count)
  local lines = {}
  for i = 1, count do
    local subject = ("(NP (DT the) (JJ j%d) (NN n%d))"):format(i % 97, i // 3)
    local place = ("(PP (IN in) (NP (NP (NN n%d)) (PP (IN of) (NP (NNP P%d)))))"):format(i // 5, i // 2)
    lines[i] = ("(S %s (VP (VBD v%d) (NP (NN n%d)) %s) (. .))"):format(subject, i // 10, i % 1000, place)
  end
  return save(count .. ".mrg", table.concat(lines, "\n"))
end

local function scale_treebank()
  local command, grammar = { harness.clengine, "cyk" }, harness.work .. "/generated.grammar"
  growth.measure("Training on %s trees", 1000, function(count)
    return { command, "--train", write_treebank(count), "-o", harness.work .. "/" .. count .. ".grammar" }
  end, { time = 12, memory = 10 })
  harness.run { command, "--train", write_treebank(1000), "-o", grammar }
  growth.measure("Scoring %s trees", 500, function(count)
    return { command, grammar, "--gold", write_treebank(count) }
  end, { time = 12, memory = 10 })
  local sums = save("sums.pcfg", "E -> E '+' E [0.25] | 'n' [0.75]\n")
  local sentences = save("long-sums.txt", (("n + "):rep(11) .. "n\n"):rep(100))
  growth.measure("The %s best trees", 100, function(count)
    return { command, sums, sentences, "--nbest", count }
  end, { time = 12, memory = 10 })
end

local function treebank()
  local grammar, gold = harness.work .. "/gum.grammar", data("gum_test.ptb", "treebank")
  local training =
    harness.run { harness.clengine, "cyk", "--train", data("gum_train.ptb", "treebank"), "-o", grammar }
  harness.limit { label = "Training on GUM, whole process", unit = "s", figure = training.seconds, at_most = 5 }
  local score =
    harness.run_json { harness.clengine, "cyk", grammar, "--gold", gold, "--max-length", "40", "--json" }
  harness.limit { label = "Labelled F1, test sentences of up to 40 tokens", figure = score.f1, at_least = 70 }

  local lines, contenders = {}, {}
  for _, tree in ipairs(cyk.load_trees(gold)) do
    local words = cyk.leaves(tree)
    lines[#lines + 1] = #words <= 40 and table.concat(words, " ") or nil
  end
  local path = save("test.txt", table.concat(lines, "\n"))
  for _, flag in ipairs { "--best", "--inside", "--nbest=50" } do
    contenders[flag] = function()
      return harness.run_json({ harness.clengine, "cyk", grammar, path, flag, "--json" }).seconds
    end
  end
  local seconds = harness.in_turns(contenders)
  local best = seconds["--best"]
  harness.limit { label = "Their best trees", unit = "sentences/s", figure = #lines / best, at_least = 300 }
  harness.limit {
    label = "`--inside` against `--best`",
    unit = "times",
    figure = seconds["--inside"] / best,
    at_most = 2,
  }
  harness.limit {
    label = "`--nbest 50` against `--best`",
    unit = "times",
    figure = seconds["--nbest=50"] / best,
    at_most = 3,
  }
end

local CASES = {
  {
    name = "gum",
    run = function()
      race(
        gum(40, 80),
        "C",
        { label = "Best trees, GUM, 5 sentences of 40 to 80 tokens", target = 10, aim = 25 }
      )
    end,
  },
  {
    name = "gum-nltk",
    run = function()
      local problem = gum(6, 6)
      problem.is_slow = true
      race(problem, "NLTK", { label = "Best trees, GUM, 2 sentences of 6 tokens" })
    end,
  },
  {
    name = "commandtalk",
    run = function()
      local problem = commandtalk()
      problem.is_slow, problem.is_whole_process = true, true
      race(problem, "NLTK", { label = "Counts, CommandTalk, whole process", target = 10 })
    end,
  },
  {
    name = "commandtalk-parsing",
    run = function()
      race(commandtalk(), "C", { label = "Counts, CommandTalk, parsing alone" })
    end,
  },
  {
    name = "dyck",
    run = function()
      race(dyck(2048), "C", { label = "Recognition, Dyck word of 2,048 tokens", target = 50 })
    end,
  },
  {
    name = "dyck-long",
    optional = true,
    run = function()
      race(dyck(8192), "C", { label = "Recognition, Dyck word of 8,192 tokens" })
    end,
  },
  { name = "treebank", run = treebank },
  { name = "scale", run = scale },
  { name = "scale-treebank", run = scale_treebank },
}

harness.main {
  name = "cyk",
  cases = CASES,
}
