# shellcheck shell=sh
# Sourced by tests/bench/run.sh.

# JAX brings a current NumPy and SciPy.
install_conda_package jax
export CLENGINE_BENCH_JAX="${prefix:?}/bin/python3"
