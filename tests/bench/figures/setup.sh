# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
: "${root:?}" "${programs:?}"

install_ospray
cc -O2 -D_GNU_SOURCE -o "$programs/ospray_driver" "$root/tests/bench/raycast/ospray_driver.c" -I"${prefix:?}/include" \
    -I/usr/include/nifti "$prefix/lib/libospray.so" -Wl,-rpath,"$prefix/lib" -lnifti2 -lpng -lm

install_conda_package nilearn matplotlib-base
export CLENGINE_BENCH_PYTHON="$prefix/bin/python"
