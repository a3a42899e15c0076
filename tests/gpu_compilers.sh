#!/bin/sh
# Compiles programs for Intel's, NVIDIA's and AMD's GPUs, with no GPU, and prints each kernel's registers. It fails if
# one does not compile or spills. The programs are those that the self-test builds for a GPU, or that a command does.
# Usage: tests/gpu_compilers.sh [SCRIPT [ARGS]]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
-h | --help) sed -n '2,4s/^# //p' "$0" && exit ;;
'') set -- --selftest ;;
esac

install_packages engine compilers
build_project
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# Intel's package is only unpacked, since installing it would add a platform to the machine.
intel=$tools/intel-ocloc
if [ ! -x "$intel/usr/bin/ocloc" ]; then
    (cd "$work" && apt-get download -qq intel-opencl-icd 2>/dev/null) || { echo "Cannot download intel-opencl-icd" >&2 && exit 1; }
    mkdir -p "$intel" && dpkg -x "$work"/intel-opencl-icd*.deb "$intel"
fi
if ! command -v ptxas >/dev/null; then
    install_conda_package cuda-nvcc-tools=12.9 --no-deps
    PATH=$PATH:${prefix:?}/bin
fi

# shellcheck disable=SC2046
cc -shared -fPIC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $(pkg-config --cflags lua5.4) \
    "$root/tests/support/driver_shim.c" -o "$work/shim.so"
mkdir "$work/programs"
for kind in gpu "gpu textures"; do
    LD_PRELOAD=$work/shim.so SHIM=$kind SHIM_PROGRAMS=$work/programs "$build/bin/clengine" "$@" >"$work/log" 2>&1 ||
        { cat "$work/log" >&2 && exit 1; }
done

PATH=$intel/usr/bin:$PATH LD_LIBRARY_PATH=$intel/usr/lib/x86_64-linux-gnu \
    "$build/bin/clengine" "$root/tests/portability/gpu_compilers.lua" "$work/programs"
