find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT VkFFT)
clengine_option(CLENGINE_VKFFT "${VKFFT_INCLUDE_DIR}" libvkfft-dev)
if(wanted)
  clengine_native_module(clengine_vkfft clengine.vkfft plan.c)
  target_include_directories(clengine_vkfft SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
  target_link_libraries(clengine_vkfft PRIVATE OpenCL::OpenCL m)
  # The header is a large generator of source text, which is slow to optimise and gains nothing by it.
  target_compile_options(clengine_vkfft PRIVATE -O0 -w)
endif()
