# Libraries with nothing but the sonames of cuBLAS and cuBLASLt, for machines that lack those. A
# search in one, as dlsym makes, goes on in the software device, which it needs.
add_custom_target(warpsight-blas-stand-ins)
foreach(version 12 13)
  foreach(name cublas cublasLt)
    set(target warpsight-${name}${version})
    set(soname lib${name}.so.${version})
    file(CONFIGURE OUTPUT ${soname}.map CONTENT "${soname} {};\n")
    add_library(${target} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
    target_link_options(${target} PRIVATE LINKER:-soname,${soname},--no-as-needed
                        $<TARGET_FILE:warpsight-soft>
                        LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cublas${version})
    add_dependencies(${target} warpsight-soft)
    add_dependencies(warpsight-blas-stand-ins ${target})
  endforeach()
endforeach()
