# For a folder that holds CUDA code. nvcc is called directly, since CMake's CUDA support does not
# recognise a toolkit made of NVIDIA's wheels.

cmake_policy(VERSION 3.18...3.20)
set(WARPSIGHT_CUDA_ARCHITECTURES 80 90 CACHE STRING
    "GPUs that get machine code; all others, and the software device, use the PTX")
set(WARPSIGHT_CUDA_OBJECTS_FROM "" CACHE PATH
    "Another build, whose CUDA objects are taken as they are: no sanitizer changes them")
set(nvcc_flags -O2 -std=c++17 -lineinfo -gencode=arch=compute_75,code=compute_75
    # The last two leave nothing that needs the C++ library, so that a C compiler can link it.
    -Xcompiler=-Wall,-Wextra,-fPIC,-fno-exceptions,-fno-threadsafe-statics)
foreach(architecture ${WARPSIGHT_CUDA_ARCHITECTURES})
  list(APPEND nvcc_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
if(WARPSIGHT_WERROR)
  list(APPEND nvcc_flags -Werror=all-warnings)
endif()

# cuda_objects(VARIABLE FILE.cu...): compiles the files, and lists their objects in VARIABLE.
function(cuda_objects variable)
  foreach(source ${ARGN})
    get_filename_component(name ${source} NAME)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    if(WARPSIGHT_CUDA_OBJECTS_FROM)
      file(RELATIVE_PATH relative ${CMAKE_BINARY_DIR} ${object})
      set(object ${WARPSIGHT_CUDA_OBJECTS_FROM}/${relative})
    else()
      add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
                         COMMAND ${NVCC} ${nvcc_flags} -MD -MF ${object}.d -c ${source} -o ${object})
    endif()
    list(APPEND objects ${object})
  endforeach()
  set(${variable} ${objects} PARENT_SCOPE)
endfunction()

# Users' programs link no sanitizer's library, and the CUDA driver does not start under one.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
