#!/bin/sh
# What tests/run.sh --full runs: the suite with its slow specs, then under the sanitizers and on each other driver.
set -eu
tests=$(cd "$(dirname "$0")" && pwd)
log=$(mktemp)
trap 'rm -f "$log"' EXIT
trap 'exit 130' INT TERM

passed=0 failed=0 summary=''
for run in "run.sh --full" sanitize.sh "on_driver.sh pocl7" "on_driver.sh intel"; do
    echo "tests/$run:"
    # shellcheck disable=SC2086
    "$tests"/$run "$tests" | tee "$log"
    # A run that ends before its totals, as when a driver cannot be installed, counts as one failure.
    totals=$(tail -n 1 "$log" | grep -E '^[0-9]+ passed, [0-9]+ failed$') || totals="0 passed, 1 failed"
    passed=$((passed + ${totals%% *})) failed=$((failed + $(echo "$totals" | cut -d ' ' -f 3)))
    summary="$summary$totals in tests/$run
"
done
echo "$summary$passed passed, $failed failed"
[ $failed -eq 0 ]
