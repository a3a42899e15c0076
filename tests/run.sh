#!/bin/sh
# Sets up, builds and runs the specs, each file in a process of its own.
# Usage: tests/run.sh [--full] [FILE_OR_FOLDER...]
# --full adds the slow specs. With no path, it also runs all that tests/everything.sh lists.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
--full)
    shift
    [ $# -gt 0 ] || is_bundle || exec "$root/tests/everything.sh"
    export CLENGINE_TEST_FULL=1
    ;;
-*) sed -n '2,4s/^# //p' "$0" && [ "$1" = --help ] && exit || exit 2 ;;
esac
[ $# -gt 0 ] || set -- "$root/tests"

install_packages engine readers tests bundle
build_project
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
export CLENGINE_ROOT="$root" CLENGINE_BUILD_DIR="$build" CLENGINE_TEST_WORK="$work"
# Every job is on this host, and Open MPI 5 complains of network interfaces that lead nowhere.
export OMPI_MCA_btl=self,vader
. "$root/tests/support/absent_tools.sh"

# A file that ends without its line of totals has crashed or hung, which counts as a failure.
: >"$work/totals"
# shellcheck disable=SC2016
find "$@" -name '*_spec.lua' -print0 | sort -z | xargs -0 -r -n 1 -P "${CLENGINE_TEST_JOBS:-$(nproc)}" sh -c '
    own=$(mktemp -d "$CLENGINE_TEST_WORK/spec.XXXXXX")
    CLENGINE_TEST_WORK=$own timeout -k 5 "${CLENGINE_TEST_FULL:+3}600" \
        "$CLENGINE_BUILD_DIR/bin/clengine" "$CLENGINE_ROOT/tests/runner.lua" "$1" \
        >"$own/log" 2>&1 </dev/null && [ -f "$own/totals" ] ||
        { echo "FAILED $1 ended with status $?" >>"$own/log" && echo "0 1 0" >"$own/totals"; }
    cat "$own/log"
    cat "$own/totals" >>"$CLENGINE_TEST_WORK/totals"
    rm -rf "$own"' sh

awk '{ passed += $1; failed += $2; pending += $3 }
    END {
        if (pending) print pending " pending"
        print passed + 0 " passed, " failed + 0 " failed"
        exit failed || !passed
    }' "$work/totals"
