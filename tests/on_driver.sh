#!/bin/sh
# Runs specs on another OpenCL driver, which comes from conda-forge.
# Usage: tests/on_driver.sh pocl7|intel [[--full] FILE_OR_FOLDER...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
pocl7) install_conda_package pocl-cpu=7.1 ;;
intel) install_conda_package intel-opencl-rt=2026.2.0 ;;
*) sed -n '2,3s/^# //p' "$0" && [ "${1:-}" = --help ] && exit || exit 2 ;;
esac
shift
export OCL_ICD_VENDORS="${prefix:?}/etc/OpenCL/vendors"

# The driver needs a newer libstdc++ than the one that MPI would load before it.
mkdir -p "$prefix/first"
ln -sf "$prefix/lib/libstdc++.so.6" "$prefix/first/"
export LD_LIBRARY_PATH="$prefix/first${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$root/tests/run.sh" "$@"
