#!/bin/sh
# Writes the docs' generated tables. It also follows the named guides, or all of them, and keeps their pictures.
# Usage: scripts/docs.sh [--all | GUIDE...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
--all) ;;
-*) sed -n '2,3s/^# //p' "$0" && [ "$1" = --help ] && exit || exit 2 ;;
esac

install_packages engine readers tests quickstart
build_project
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
CLENGINE_ROOT=$root CLENGINE_BUILD_DIR=$build CLENGINE_TEST_WORK=$work LUA_PATH_5_4="$root/tests/?.lua;$root/tests/?/init.lua;;" \
    "$build/bin/clengine" "$root/tests/docs/update.lua" "$@"
