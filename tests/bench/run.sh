#!/bin/sh
# Usage: tests/bench/run.sh [OPTION...] [NAME[:CASE,...]...]
#
# Runs the named benchmarks, or all of them, beside their peers, after installing what they need.
# NAME:all includes the optional cases. The status is 1 if a target is missed.
#
#   --alone      Run only our side, as a bundle always does.
#   --quick      One short round, for a rough figure.
#   --rounds N   How many turns each contender gets.
#   --record     Run the optional cases too, keep the results, and rewrite the figures of docs/benchmarks.md.
#   --recorded   Print every figure that was last recorded, and run nothing.
#   --keep DIR   Leave pictures and other output in DIR/NAME.
#   --list       Name the cases, and run none.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/scripts/setup.sh"

usage_error() {
    echo "tests/bench/run.sh: $1 (see --help)" >&2
    exit 2
}

options='' selections='' keep='' listing=''
! is_bundle || export CLENGINE_BENCH_ALONE=1 CLENGINE_BENCH_SCANS="$root/scans" PATH="$root/libexec:$PATH"
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) sed -n '2,/^set /s/^# \{0,1\}//p' "$0" && exit ;;
    --alone) export CLENGINE_BENCH_ALONE=1 ;;
    --quick | --record) options="$options $1" ;;
    --list | --recorded) options="$options $1" listing=yes ;;
    --rounds | --keep)
        [ $# -gt 1 ] || usage_error "$1 needs a value"
        if [ "$1" = --keep ]; then keep=$2; else options="$options $1=$2"; fi
        shift
        ;;
    -*) usage_error "unknown option '$1'" ;;
    *) selections="$selections $1" ;;
    esac
    shift
done

names=$(cd "$root/tests/bench" && for script in */bench.lua; do printf ' %s' "${script%/*}"; done)
for selection in ${selections:=$names}; do
    [ -f "$root/tests/bench/${selection%%:*}/bench.lua" ] ||
        usage_error "no benchmark is called '${selection%%:*}'; there are:$names"
done

install_packages engine bench quickstart
build_project
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
export CLENGINE_ROOT="$root" CLENGINE_BUILD_DIR="$build" LUA_PATH_5_4="$root/tests/?.lua;;"

# A benchmark's own setup.sh fetches conda-forge peers and builds drivers from $folder into $programs. It may export
# variables, and set $launcher to a command that bench.lua runs under.
run_benchmark() {
    name=${1%%:*} launcher=''
    cases=$(echo "${1#"$name"}" | tr ':,' '  ')
    folder=$root/tests/bench/$name programs=$build/bench/$name
    export CLENGINE_BENCH_WORK="${keep:-$work}/$name"
    mkdir -p "$CLENGINE_BENCH_WORK"
    if [ -z "$listing${CLENGINE_BENCH_ALONE:-}" ]; then
        mkdir -p "$programs"
        install_packages "bench-$name"
        # shellcheck source=/dev/null
        [ ! -f "$folder/setup.sh" ] || . "$folder/setup.sh"
    fi
    # shellcheck disable=SC2086
    $launcher "$build/bin/clengine" "$folder/bench.lua" $options $cases
}

# The subshell's status is not tested in place, since a test would switch `set -e` off in it.
worst=0
for selection in $selections; do
    set +e
    (
        set -e
        run_benchmark "$selection"
    )
    status=$?
    set -e
    [ $status -le 1 ] || exit $status
    [ $status -eq 0 ] || worst=1
done
exit $worst
