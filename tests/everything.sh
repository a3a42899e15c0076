#!/bin/sh
# What tests/run.sh --full runs: the suite with its slow specs, under the sanitizers and on each other driver; MPI's
# specs on each other MPI; then, in roots of their own, the bundle and the README's commands on Debian 13.
set -eu
tests=$(cd "$(dirname "$0")" && pwd)
log=$(mktemp)
trap 'rm -f "$log"' EXIT
trap 'exit 130' INT TERM

passed=0 failed=0 summary=''
for run in "run.sh --full" sanitize.sh "on_driver.sh pocl7" "on_driver.sh intel" \
    "on_mpi.sh openmpi5" "on_mpi.sh mpich" in_bundle.sh "in_debian.sh 13"; do
    echo "tests/$run:"
    # With no path, run.sh --full would start this script again.
    if [ "$run" = "run.sh --full" ]; then set -- "$tests"; else set --; fi
    # shellcheck disable=SC2086
    "$tests"/$run "$@" | tee "$log"
    # A run that ends before its totals, as when a driver cannot be installed, counts as one failure.
    totals=$(tail -n 1 "$log" | grep -E '^[0-9]+ passed, [0-9]+ failed$') || totals="0 passed, 1 failed"
    passed=$((passed + ${totals%% *})) failed=$((failed + $(echo "$totals" | cut -d ' ' -f 3)))
    summary="$summary$totals in tests/$run
"
done
if "$tests/gpu_compilers.sh"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
echo "$summary$passed passed, $failed failed"
[ $failed -eq 0 ]
