# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
install_conda_package ortools-python=9.6
export CLENGINE_ORTOOLS_PYTHON="${prefix:?}/bin/python"
