#!/bin/sh
# Makes the bundle and runs its self-test, a benchmark and its specs in a bare Debian root that has only PoCL added:
# with no network, as a user who is not root, and from a path with a space. It needs root itself.
# Usage: tests/in_bundle.sh [FILE_OR_FOLDER...], which are relative to the checkout
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
-*) sed -n '2,4s/^# //p' "$0" && [ "$1" = --help ] && exit || exit 2 ;;
esac
install_debian_root pocl-12 bookworm pocl-opencl-icd
home=$(mktemp -d "${prefix:?}/home/a user.XXXXXX")
trap 'rm -rf "$home"' EXIT
trap 'exit 130' INT TERM
"$root/scripts/bundle.sh" "$home/bundle.tar.xz"
tar -C "$home" -xf "$home/bundle.tar.xz"
chown nobody "$home"

# shellcheck disable=SC2016
in_debian_root "$prefix" unshare --net setpriv --reuid nobody --regid nogroup --clear-groups \
    env -i HOME="${home#"$prefix"}" PATH=/usr/bin CLENGINE_TEST_JOBS="${CLENGINE_TEST_JOBS:-}" \
    sh -c 'cd "$HOME/clengine" && bin/clengine --selftest && tests/bench/run.sh --quick miner:rate && tests/run.sh "$@"' sh "$@"
