# The sources say how they are built: one that uses PER_ISA is compiled once for each instruction
# set (see lanes.h), and each `const Family` joins the table of families (see family.h).
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(per_isa "")
set(families "")
foreach(source ${sources})
  file(READ ${source} text)
  if(text MATCHES "PER_ISA\\(")
    list(APPEND per_isa ${source})
  endif()
  if(text MATCHES "\nconst Family ([^ ]+) =")
    string(APPEND families "ENTRY(${CMAKE_MATCH_1})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/family_list.inc CONTENT "${families}")

# Handlers need a GPU's arithmetic: no fused operations but those asked for, and integers that wrap.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fwrapv)
# A gang's masks are vectors of 32 bytes, which pass only among functions of one instruction set.
add_compile_options(-Wno-psabi)
# At -O2 a loop over a warp's few vectors stays a loop, and its results go through the stack.
if(NOT WARPSIGHT_SANITIZE)
  set_source_files_properties(${per_isa} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()
add_library(ws_soft STATIC ${sources})
target_link_libraries(ws_soft PUBLIC ws_ptx ws_record ws_gpu m)

function(instruction_set name)
  add_library(soft_${name} OBJECT ${per_isa})
  if(NOT name STREQUAL "host") # which stands in for the portable copy
    target_compile_definitions(soft_${name} PRIVATE ISA_SUFFIX=_${name})
  endif()
  target_compile_options(soft_${name} PRIVATE ${ARGN})
  target_sources(ws_soft PRIVATE $<TARGET_OBJECTS:soft_${name}>)
  # It takes a third of a second to parse. A compiler's cache would not keep what uses it.
  if(NOT CMAKE_C_COMPILER_LAUNCHER AND "-mavx2" IN_LIST ARGN)
    target_precompile_headers(soft_${name} PRIVATE <immintrin.h>)
  endif()
endfunction()

set(avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
set(avx512 ${avx2} -mavx512f -mavx512dq -mavx512cd -mavx512bw -mavx512vl -mprefer-vector-width=512)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
elseif(NOT WARPSIGHT_SANITIZE)
  target_compile_definitions(ws_soft PRIVATE HAS_AVX_COPIES)
  instruction_set(avx2 ${avx2})
  instruction_set(avx512 ${avx512})
  return()
endif()

# A sanitizer's build has one copy, for this host. AddressSanitizer gets the one that the plain
# build would run here. The copies have the same threads and locks, so ThreadSanitizer gets the
# portable one, which compiles fastest, with the processor's fused multiply-add.
file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
set(options "")
if(WARPSIGHT_SANITIZE STREQUAL "thread" AND features MATCHES " fma ")
  set(options -mfma)
elseif(features MATCHES " avx512vl ")
  set(options ${avx512})
elseif(features MATCHES " avx2 ")
  set(options ${avx2})
endif()
list(REMOVE_ITEM sources ${per_isa})
set_property(TARGET ws_soft PROPERTY SOURCES ${sources})
instruction_set(host ${options})

# Arithmetic touches only the registers of a block, which one thread runs. Watching it would take
# most of ThreadSanitizer's time.
if(WARPSIGHT_SANITIZE STREQUAL "thread")
  set(arithmetic ${per_isa})
  list(FILTER arithmetic INCLUDE REGEX
       "/(ops/(convert|float_[a-z]+|half|integer|setp|warp|words)|matrix/[a-z]+_sums|gang/(algebra|elements|predicates|products|scalars|sums|values))\\.c$")
  set_property(SOURCE ${arithmetic} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
endif()
