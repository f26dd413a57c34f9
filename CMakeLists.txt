cmake_minimum_required(VERSION 3.18)
if(SKBUILD)
  include(cmake/Pip.cmake)
endif()
project(warpsight VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Tells why a CUDA program is slow and what to change")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installation, so the launcher finds its libraries one way.
set(WARPSIGHT_PRIVATE_DIR lib/warpsight)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${WARPSIGHT_PRIVATE_DIR})

option(WARPSIGHT_WERROR "Make compiler warnings errors" OFF)
set(WARPSIGHT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${WARPSIGHT_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(WARPSIGHT_SANITIZE)
  add_compile_options(-fsanitize=${WARPSIGHT_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${WARPSIGHT_SANITIZE})
  # Tests start thousands of processes, and each would relocate megabytes of the sanitizers' tables.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
endif()
include_directories(src ${CMAKE_BINARY_DIR}/generated)

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
configure_file(cmake/version.h.in generated/version.h)

file(GLOB folders CONFIGURE_DEPENDS src/*/CMakeLists.txt kernels/CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# All that a profiling run needs: the build less the kernel library, which takes nvcc a while.
add_custom_target(profiler)
add_dependencies(profiler warpsight warpsight-collector warpsight-driver-stub warpsight-mpi
                 warpsight-driver warpsight-blas-stand-ins)

include(cmake/Install.cmake)

if(NOT SKBUILD)
  enable_testing()
  add_subdirectory(tests)
endif()
