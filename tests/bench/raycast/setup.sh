# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
: "${folder:?}" "${programs:?}"

install_ospray
cc -O2 -D_GNU_SOURCE -o "$programs/ospray_driver" "$folder/ospray_driver.c" -I"${prefix:?}/include" -I/usr/include/nifti \
    "$prefix/lib/libospray.so" -Wl,-rpath,"$prefix/lib" -lnifti2 -lpng -lm

# VTK needs a display. One server for the whole run keeps its start out of VTK's times.
# shellcheck disable=SC2034
launcher="xvfb-run --auto-servernum"
