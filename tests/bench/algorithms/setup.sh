# shellcheck shell=sh
# Sourced by tests/bench/run.sh.

# Debian's NumPy is older than the vectorised sort, which is many times faster.
install_conda_package numpy=2.2
export CLENGINE_BENCH_NUMPY="${prefix:?}/bin/python3"
