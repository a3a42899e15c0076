# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
install_conda_package tifffile zarr nibabel mrcfile
export CLENGINE_BENCH_PYTHON="${prefix:?}/bin/python"
