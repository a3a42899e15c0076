-- A busted output handler: a line for the file, each failure in full, and totals for tests/run.sh.
return function()
  local busted = require "busted"
  local handler = require "busted.outputHandlers.base"()
  local started = os.time()

  -- What a spec needed when it failed, by the failure's name and message. See absent_tools.sh.
  local needs, note = {}, os.getenv "CLENGINE_TEST_WORK" .. "/absent"
  busted.subscribe({ "test" }, function()
    os.remove(note)
    return nil, true
  end)
  for _, channel in ipairs { "failure", "error" } do
    busted.subscribe({ channel }, function(element, _, message)
      local file <close> = io.open(note)
      needs[handler.getFullName(element) .. tostring(message)] = file and file:read "l"
      return nil, true
    end)
  end

  busted.subscribe({ "exit" }, function()
    local failures = {}
    for _, list in ipairs { handler.failures, handler.errors } do
      for _, failure in ipairs(list) do
        local needed = needs[failure.name .. tostring(failure.message)]
        if needed then failure.message = "needs " .. needed end
        table.insert(needed and handler.pendings or failures, failure)
      end
    end
    local failed = #failures
    local name = arg[#arg]:gsub("^.*/tests/", "tests/")
    local line = "%-50s %4d ok%s (%d s)"
    print(
      line:format(
        name,
        handler.successesCount,
        failed > 0 and ", " .. failed .. " FAILED" or "",
        os.time() - started
      )
    )
    for _, pending in ipairs(handler.pendings) do
      print(("  pending: %s: %s"):format(pending.name, tostring(pending.message):gsub("^.-:%d+: ", "")))
    end
    for _, failure in ipairs(failures) do
      print(("FAILED %s\n%s\n"):format(failure.name, failure.message))
    end
    local totals <close> = assert(io.open(os.getenv "CLENGINE_TEST_WORK" .. "/totals", "w"))
    totals:write(("%d %d %d\n"):format(handler.successesCount, failed, #handler.pendings))
    return nil, true
  end)
  return handler
end
