# The CUDA program behind `warpsight bench`.

include(../../cmake/Cuda.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(APPEND nvcc_flags -I${PROJECT_SOURCE_DIR}/kernels)
file(GLOB device_sources CONFIGURE_DEPENDS *.cu)
set(parent_source ${CMAKE_CURRENT_SOURCE_DIR}/child_launches.cu)
list(REMOVE_ITEM device_sources ${parent_source})
list(FILTER device_sources EXCLUDE REGEX "/(tensor_cores|async_units)[.]cu$")
cuda_objects(plain_objects ${device_sources})

# Cards without machine code of their own need newer PTX for most forms of mma. Only sm_90a has wgmma.
set(plain_flags ${nvcc_flags})
list(APPEND nvcc_flags -gencode=arch=compute_80,code=compute_80)
cuda_objects(mma_object ${CMAKE_CURRENT_SOURCE_DIR}/tensor_cores.cu)
list(FILTER nvcc_flags EXCLUDE REGEX "^-gencode=arch=compute_[891]")
list(APPEND nvcc_flags -gencode=arch=compute_90a,code=sm_90a)
cuda_objects(wgmma_object ${CMAKE_CURRENT_SOURCE_DIR}/async_units.cu)
list(APPEND plain_objects ${mma_object} ${wgmma_object})
set(nvcc_flags ${plain_flags})

# Kernels that launch others take a device link, which the other kernels are better off without.
list(APPEND nvcc_flags -rdc=true)
cuda_objects(parent_object ${parent_source})
set(linked_object ${parent_object}.linked.o)
if(NOT WARPSIGHT_CUDA_OBJECTS_FROM)
  # NVIDIA's wheels have their libraries where nvcc does not look.
  add_custom_command(OUTPUT ${linked_object} DEPENDS ${parent_object} VERBATIM
                     COMMAND ${NVCC} ${nvcc_flags} -dlink -L${CUDA_ROOT}/lib ${parent_object}
                             -o ${linked_object})
endif()
find_library(CUDA_DEVICE_RUNTIME libcudadevrt.a PATHS ${CUDA_ROOT}/lib64 ${CUDA_ROOT}/lib
             NO_DEFAULT_PATH REQUIRED)

add_executable(warpsight-probe ${sources} ${plain_objects} ${parent_object} ${linked_object})
# The device runtime guards its statics as C++ does; libsupc++ is that part of the library, static.
target_link_libraries(warpsight-probe ${CUDA_DEVICE_RUNTIME} supc++ warpsight-kernels m)
target_link_options(warpsight-probe PRIVATE -static-libgcc)
set_target_properties(warpsight-probe PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS warpsight-probe DESTINATION ${WARPSIGHT_PRIVATE_DIR})
