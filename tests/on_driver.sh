#!/bin/sh
# Runs specs, or a command, on another OpenCL driver. docs/devices.md says where each comes from.
# Usage: tests/on_driver.sh pocl7|intel|rusticl25|rusticl26 [[--full] FILE_OR_FOLDER... | --exec COMMAND...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

driver=${1:-}
case $driver in
pocl7) install_conda_package pocl-cpu=7.1 ;;
intel) install_conda_package intel-opencl-rt=2026.2.0 ;;
rusticl25) unpack_debian_packages rusticl-25 trixie mesa-opencl-icd ;;
rusticl26) unpack_debian_packages rusticl-26 "trixie-backports trixie" mesa-opencl-icd ;;
*) sed -n '2,3s/^# //p' "$0" && [ "$driver" = --help ] && exit || exit 2 ;;
esac
shift
if [ "${1:-}" = --exec ]; then
    shift
else
    # The product is built against this machine's libraries, and not the driver's.
    install_packages engine readers tests
    build_project
    set -- "$root/tests/run.sh" "$@"
fi
export OCL_ICD_VENDORS="${prefix:?}/etc/OpenCL/vendors"

case $driver in
rusticl*)
    export OCL_ICD_VENDORS="$OCL_ICD_VENDORS/rusticl.icd" RUSTICL_ENABLE=llvmpipe LP_CL=1 RUSTICL_DEVICE_TYPE=gpu
    # Mesa needs a newer glibc, and its own files at fixed paths. They lie over /usr for this command alone.
    # shellcheck disable=SC2016
    exec unshare --map-root-user --mount sh -c 'mount -t overlay -o "lowerdir=$0/usr:/usr" overlay /usr && exec "$@"' \
        "$prefix" "$@"
    ;;
esac

# The driver needs a newer libstdc++ than the one that MPI would load before it.
mkdir -p "$prefix/first"
ln -sf "$prefix/lib/libstdc++.so.6" "$prefix/first/"
export LD_LIBRARY_PATH="$prefix/first${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$@"
