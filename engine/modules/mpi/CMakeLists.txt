# mpi-c is Debian's name for the system's MPI; the others are Open MPI's and MPICH's own.
set(CLENGINE_MPI_PACKAGE mpi-c ompi-c mpich CACHE STRING "The pkg-config names of MPI, of which the first found is used")
pkg_search_module(mpi QUIET IMPORTED_TARGET ${CLENGINE_MPI_PACKAGE})
clengine_option(CLENGINE_MPI "${mpi_FOUND}" "libopenmpi-dev openmpi-bin")
if(wanted)
  clengine_native_module(clengine_mpi clengine.mpi.native arguments.c buffer.c collectives.c communicators.c cores.c
                         friendly.c handles.c messages.c module.c operation.c operators.c requests.c
                         session.c termination.c values.c)
  target_link_libraries(clengine_mpi PRIVATE PkgConfig::mpi)
  # A short message costs little but calls.
  target_compile_options(clengine_mpi PRIVATE -flto -fno-plt)
  target_link_options(clengine_mpi PRIVATE -flto=auto)
  # MPI is finalised at exit, after lua_close would have unloaded it.
  target_link_options(clengine_mpi PRIVATE LINKER:-z,nodelete)
  clengine_native_module(clengine_lua_mpi MPI loader.c)
  clengine_native_module(clengine_lua_buffer buffer loader.c)
endif()
