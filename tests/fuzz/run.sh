#!/bin/sh
# Feeds mutated input to the parsers, and keeps each input that one of them mishandles in build/fuzz.
# Usage: tests/fuzz/run.sh [--seconds N] [--seed N] [TARGET...]
# Each target runs for 10 s of CPU by default. The targets are the files in tests/fuzz/targets, or paths of others.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/scripts/setup.sh"

usage() {
    sed -n '2,4s/^# //p' "$0"
    exit "$1"
}

seconds=10 seed=1
while [ $# -gt 0 ]; do
    case $1 in
    --seconds | --seed)
        case ${2:-} in '' | *[!0-9]* | 0?*) usage 2 >&2 ;; esac
        if [ "$1" = --seed ]; then seed=$2; else seconds=$2; fi
        shift 2
        ;;
    --help) usage 0 ;;
    -*) usage 2 >&2 ;;
    *) break ;;
    esac
done
[ $# -gt 0 ] || set -- "$root"/tests/fuzz/targets/*.lua

install_packages engine readers
build_project
mkdir -p "$build/fuzz"
status=0
for target; do
    [ -f "$target" ] || target=$root/tests/fuzz/targets/$target.lua
    [ -f "$target" ] || usage 2 >&2
    stem=$build/fuzz/$(basename "$target" .lua)
    rm -f "$stem".*
    # The caps stop what a Lua hook cannot: a native call that takes all the memory, or never returns.
    prlimit --as=$((2 << 30)) --cpu=$((seconds + 20)) timeout --foreground $((10 * seconds + 60)) \
        "$build/bin/clengine" "$root/tests/fuzz/main.lua" "$target" "$stem" "$seconds" "$seed" && continue
    ended=$? status=1
    [ ! -f "$stem.current" ] || echo "$stem.current: a crash or a hang, which ended with status $ended"
done
exit "$status"
