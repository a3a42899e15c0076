-- A busted output handler: a line for the file, each failure in full, and totals for tests/run.sh.
return function()
  local busted = require "busted"
  local handler = require "busted.outputHandlers.base"()
  local started = os.time()

  busted.subscribe({ "exit" }, function()
    local failed = handler.failuresCount + handler.errorsCount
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
    for _, list in ipairs { handler.failures, handler.errors } do
      for _, failure in ipairs(list) do
        print(("FAILED %s\n%s\n"):format(failure.name, failure.message))
      end
    end
    local totals <close> = assert(io.open(os.getenv "CLENGINE_TEST_WORK" .. "/totals", "w"))
    totals:write(("%d %d %d\n"):format(handler.successesCount, failed, handler.pendingsCount))
    return nil, true
  end)
  return handler
end
