# Lists the driver's functions and errors from the toolkit's headers, into the generated folder.
#
# driver_functions.h has DRIVER_SYMBOL(symbol) for each symbol, and for each revision of a function
# DRIVER_REVISION(name, since, symbol, its symbol for a per-thread default stream). The nth revision's
# symbol ends in _vN. driver_errors.h has DRIVER_ERROR(name).

find_file(DRIVER_HEADER cuda.h PATHS ${CUDA_INCLUDES} NO_DEFAULT_PATH REQUIRED)
get_filename_component(includes ${DRIVER_HEADER} DIRECTORY)

# What the software device has, and an older or smaller toolkit's headers lack.
set(types PFN_cuCtxGetDevice_v13000 PFN_cuCtxSynchronize_v13000 PFN_cuEventElapsedTime_v12080
          PFN_cuProfilerStart_v4000 PFN_cuProfilerStop_v4000)
file(GLOB headers ${includes}/cuda*Typedefs.h)
foreach(header ${headers})
  file(STRINGS ${header} lines REGEX "typedef.*PFN_cu")
  string(REGEX MATCHALL "PFN_cu[A-Za-z0-9]+_v[0-9]+(_pt[sd][sz])?" found "${lines}")
  list(APPEND types ${found})
endforeach()
list(REMOVE_DUPLICATES types)
list(SORT types COMPARE NATURAL)

set(revisions "")
foreach(type ${types})
  string(REGEX MATCH "^PFN_([A-Za-z0-9]+)_v([0-9]+)(.*)$" matched ${type})
  if(CMAKE_MATCH_3)
    set(suffix_of_${CMAKE_MATCH_1} ${CMAKE_MATCH_3})
  else()
    list(APPEND revisions "${CMAKE_MATCH_1} ${CMAKE_MATCH_2}")
  endif()
endforeach()

set(text "")
set(previous "")
foreach(revision ${revisions})
  separate_arguments(revision)
  list(POP_FRONT revision name since)
  if(name STREQUAL previous)
    math(EXPR number "${number} + 1")
    set(symbol ${name}_v${number})
  else()
    set(number 1)
    set(symbol ${name})
  endif()
  set(previous ${name})
  set(per_thread ${symbol}${suffix_of_${name}})
  string(APPEND text "DRIVER_REVISION(${name}, ${since}, ${symbol}, ${per_thread})\nDRIVER_SYMBOL(${symbol})\n")
  if(suffix_of_${name})
    string(APPEND text "DRIVER_SYMBOL(${per_thread})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/driver_functions.h CONTENT "${text}")

file(STRINGS ${DRIVER_HEADER} lines REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += ")
string(REGEX MATCHALL "CUDA_[A-Z0-9_]+" errors "${lines}")
list(TRANSFORM errors REPLACE ".+" "DRIVER_ERROR(\\0)\n")
list(JOIN errors "" text)
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/driver_errors.h CONTENT "${text}")
