# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
: "${folder:?}" "${programs:?}"

cc -O2 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -o "$programs/plain" "$folder/plain.c" -lOpenCL
