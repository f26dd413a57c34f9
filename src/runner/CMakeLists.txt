module(runner ws_findings ws_machine ws_binary dep::dw dep::zlib)

# Many machines lack elfutils, so a copy goes with the program. It has a folder of its own, since
# the one above may be put on the library path of the user's program.
carry_library(${dw_LIBRARY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/elfutils)
carry_library(${elf_LIBRARY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/elfutils)

# A toolkit made of NVIDIA's wheels has no libcuda.so to link with. This one has only the names.
find_file(DRIVER_HEADER cuda.h PATHS ${CUDA_INCLUDES} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${DRIVER_HEADER} lines REGEX "^(cu[A-Z]| *#define +cu[A-Z]|.*CUDAAPI +cu[A-Z])")
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9_]+" names "${lines}")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE ".+" "void \\0(void) {}")
list(JOIN names "\n" names)
file(CONFIGURE OUTPUT driver_names.c CONTENT "${names}\n")
add_library(warpsight-driver-stub MODULE ${CMAKE_CURRENT_BINARY_DIR}/driver_names.c)
target_link_options(warpsight-driver-stub PRIVATE LINKER:-soname,libcuda.so.1 -fno-sanitize=all)
target_compile_options(warpsight-driver-stub PRIVATE -fno-sanitize=all -O0)
set_target_properties(warpsight-driver-stub PROPERTIES OUTPUT_NAME cuda C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stubs)
