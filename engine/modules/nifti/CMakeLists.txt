# Debian's own CMake package for NIfTI names files that it does not install.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti)
find_library(NIFTI_LIBRARY nifti2)
set(found FALSE)
if(NIFTI_INCLUDE_DIR AND NIFTI_LIBRARY)
  set(found TRUE)
endif()

clengine_option(CLENGINE_NIFTI ${found} libnifti2-dev)
if(wanted)
  clengine_native_module(clengine_nifti clengine.nifti header.c)
  target_include_directories(clengine_nifti SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
  target_link_libraries(clengine_nifti PRIVATE ${NIFTI_LIBRARY})
endif()
