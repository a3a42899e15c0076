# shellcheck shell=sh
# Sourced by tests/bench/run.sh.

# Debian's NumPy is older than the vectorised sort, which is many times faster.
install_conda_package numpy=2.2
export CLENGINE_BENCH_NUMPY="${prefix:?}/bin/python3"

# For another make of GPU, set CLENGINE_BENCH_CUPY to a Python that has CuPy.
if [ -z "${CLENGINE_BENCH_CUPY:-}" ] && command -v nvidia-smi >/dev/null; then
    install_conda_package cupy=13
    export CLENGINE_BENCH_CUPY="$prefix/bin/python3"
fi
