# An archive of its own, for its unit test.
add_library(ws_result_use STATIC entry/result_use.c)
target_link_libraries(ws_result_use PRIVATE dep::zydis)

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

# These two have nothing but a soname: that of CUDA 12's runtime, and that of the driver.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
file(CONFIGURE OUTPUT cuda12.map CONTENT "libcudart.so.12 {};\n")
add_library(warpsight-soft12 MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_options(warpsight-soft12 PRIVATE LINKER:-soname,libcudart.so.12
                    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/cuda12.map)
add_library(warpsight-nodriver MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_options(warpsight-nodriver PRIVATE LINKER:-soname,libcuda.so.1)
add_dependencies(warpsight-soft warpsight-soft12 warpsight-nodriver)
