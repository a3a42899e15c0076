#!/bin/sh
# Runs specs on a build with another MPI, which comes from conda-forge. With no path, it runs those of MPI.
# Usage: tests/on_mpi.sh openmpi5|mpich [[--full] FILE_OR_FOLDER...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case ${1:-} in
openmpi5) install_conda_package openmpi=5.0.11 && library=ompi-c ;;
mpich) install_conda_package mpich=4.0.2 && library=mpich ;;
*) sed -n '2,3s/^# //p' "$0" && [ "${1:-}" = --help ] && exit || exit 2 ;;
esac
export CLENGINE_BUILD_DIR="$build/$1"
shift
[ $# -gt 0 ] || set -- "$root/tests/mpi" "$root/tests/miner/ranks_spec.lua"

install_packages engine
# The specs start this build under the system's launcher too.
CLENGINE_TEST_SYSTEM_MPIRUN=$(command -v mpirun)
export CLENGINE_TEST_SYSTEM_MPIRUN PATH="${prefix:?}/bin:$PATH" PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
cmake -S "$root" -B "$CLENGINE_BUILD_DIR" -DCLENGINE_MPI=ON -DCLENGINE_MPI_PACKAGE="$library" >/dev/null
exec "$root/tests/run.sh" "$@"
