#!/bin/sh
# Runs the README's two commands in a bare Debian root, on a copy of the checkout. It needs root.
# Usage: tests/in_debian.sh 12|13 [FILE_OR_FOLDER...]
# With paths, which are relative to the checkout, it keeps what an earlier run installed and built, and runs those specs.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
12) install_debian_root bare-12 bookworm ;;
13) install_debian_root bare-13 trixie ;;
*) sed -n '2,4s/^# //p' "$0" && [ "${1:-}" = --help ] && exit || exit 2 ;;
esac
machine=$build/debian-$1
shift

[ $# -gt 0 ] || rm -rf --one-file-system "$machine"
if [ ! -d "$machine" ]; then
    mkdir -p "$build"
    cp -a "${prefix:?}" "$machine"
fi
# What has changed gets the present time, so that the build there notices it.
install_packages roots
rsync --recursive --links --perms --checksum --delete --exclude=/.git --filter=':- .gitignore' --exclude=/build \
    "$root/" "$machine/clengine"

# shellcheck disable=SC2016
in_debian_root "$machine" env -i HOME=/root PATH=/usr/sbin:/usr/bin CLENGINE_TEST_JOBS="${CLENGINE_TEST_JOBS:-}" \
    sh -c 'cd /clengine && scripts/quickstart.sh && test -s raycast.png && tests/run.sh "$@"' sh "$@"
