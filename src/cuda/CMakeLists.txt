# An archive of its own, for its unit test.
add_library(ws_result_use STATIC entry/result_use.c)
target_link_libraries(ws_result_use PRIVATE dep::zydis)

include(driver_lists.cmake)

# The launcher preloads this, and its soname satisfies a program's need for the real runtime.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/result_use\\.c$")
add_library(warpsight-soft MODULE ${sources})
target_link_libraries(warpsight-soft PRIVATE ws_device ws_result_use ws_hooks ws_host_clock
                      ws_check_hooks dep::zydis)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(warpsight-soft PRIVATE LINKER:-soname,libcudart.so.13
                    LINKER:--version-script,${versions} LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(warpsight-soft PROPERTIES LINK_DEPENDS ${versions}
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
# Few machines have Zydis, and Debian has no archive of it, so a copy goes beside the library.
carry_library(${zydis_LIBRARY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# This has nothing but the soname of CUDA 12's runtime.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
file(CONFIGURE OUTPUT cuda12.map CONTENT "libcudart.so.12 {};\n")
add_library(warpsight-soft12 MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_options(warpsight-soft12 PRIVATE LINKER:-soname,libcudart.so.12
                    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/cuda12.map)
add_dependencies(warpsight-soft warpsight-soft12)

# A search in this one, as dlsym makes, goes on in the library that it needs. It has a folder of its
# own, which only a program on the software device is told of.
add_library(warpsight-driver MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_options(warpsight-driver PRIVATE LINKER:-soname,libcuda.so.1,--no-as-needed $<TARGET_FILE:warpsight-soft>)
set_target_properties(warpsight-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/driver)
add_dependencies(warpsight-driver warpsight-soft)

# What a Python program on the software device runs as it starts.
file(GLOB_RECURSE hooks CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/python/hooks ${CMAKE_SOURCE_DIR}/python/hooks/*.py)
foreach(hook ${hooks})
  set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/${hook})
  add_custom_command(OUTPUT ${copy} DEPENDS ${CMAKE_SOURCE_DIR}/python/hooks/${hook}
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/python/hooks/${hook} ${copy})
  list(APPEND hook_copies ${copy})
endforeach()
add_custom_target(python-hooks DEPENDS ${hook_copies})
add_dependencies(warpsight-driver python-hooks)

include(blas/stand_ins.cmake)
