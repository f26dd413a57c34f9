# Finds the toolkit and the system libraries, as targets named dep::NAME.

find_package(Threads REQUIRED)

if(NOT CUDA_ROOT)
  execute_process(COMMAND ${CMAKE_SOURCE_DIR}/scripts/find-toolkit
                  OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(CUDA_ROOT "${found}" CACHE PATH "The CUDA toolkit to build against" FORCE)
endif()
# The folder that holds include and lib. Only conda has no links to them in the root.
set(CUDA_TARGET_ROOT ${CUDA_ROOT})
if(NOT EXISTS ${CUDA_TARGET_ROOT}/include/cuda.h)
  set(CUDA_TARGET_ROOT ${CUDA_ROOT}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
endif()
if(NOT EXISTS ${CUDA_TARGET_ROOT}/include/cuda.h)
  message(FATAL_ERROR "No CUDA toolkit found. Run `make setup`, or pass -DCUDA_ROOT=DIR.")
endif()
# pip's is in a temporary folder, whose name anyone may take afterwards.
if(NOT SKBUILD)
  set(LASTING_CUDA_ROOT ${CUDA_ROOT})
endif()
set(NVCC ${CUDA_ROOT}/bin/nvcc)
set(CUDA_INCLUDES ${CUDA_TARGET_ROOT}/include)
if(EXISTS ${CUDA_ROOT}/extras/CUPTI/include)
  list(APPEND CUDA_INCLUDES ${CUDA_ROOT}/extras/CUPTI/include)
endif()

# Headers only: NVIDIA's libraries are opened at run time.
add_library(dep::cuda INTERFACE IMPORTED)
target_include_directories(dep::cuda INTERFACE ${CUDA_INCLUDES})

function(dependency name)
  find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
  add_library(dep::${name} INTERFACE IMPORTED)
  target_link_libraries(dep::${name} INTERFACE ${${name}_LIBRARY} m ${CMAKE_DL_LIBS})
endfunction()

# carry_library(FILE FOLDER): copies a shared library there under its soname, the one name that is
# loaded. A wheel would hold each link to it as a further copy.
function(carry_library library folder)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" matched "${headers}")
  configure_file(${library} ${folder}/${CMAKE_MATCH_1} COPYONLY)
endfunction()

# Archives for what a GPU machine may lack, so that a build can be copied there. They are not
# position-independent: only executables may use them.
dependency(sqlite libsqlite3.a sqlite3)
dependency(yajl libyajl_s.a yajl)
dependency(ncurses libncursesw.a ncursesw)
dependency(tinfo libtinfo.a tinfo)
# Shared, because the package manager of every Debian and Ubuntu system needs them too.
dependency(zlib z)
dependency(zstd zstd)
dependency(lz4 lz4)
# Shared, since it comes as nothing else. Only the software device loads it.
dependency(zydis Zydis)
# Shared, so that users can replace them, as the LGPL asks. A program's RUNPATH does not serve the
# libraries of its libraries, so it names libelf itself.
dependency(elf elf)
dependency(dw dw)
target_link_libraries(dep::dw INTERFACE -Wl,--push-state,--no-as-needed,${elf_LIBRARY},--pop-state)
