# The CUDA program behind `warpsight bench`.

include(../../cmake/Cuda.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(APPEND nvcc_flags -I${PROJECT_SOURCE_DIR}/kernels)
file(GLOB device_sources CONFIGURE_DEPENDS *.cu)
cuda_objects(objects ${device_sources})
add_executable(warpsight-probe ${sources} ${objects})
target_link_libraries(warpsight-probe warpsight-kernels m)
set_target_properties(warpsight-probe PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS warpsight-probe DESTINATION ${WARPSIGHT_PRIVATE_DIR})
