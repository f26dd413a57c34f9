# The fuzz targets. scripts/fuzz builds them with libFuzzer. In any other build each replays the
# inputs in regressions/NAME, which once made it fail, as the test fuzz.NAME.
option(WARPSIGHT_FUZZ "Link the fuzz targets with libFuzzer" OFF)
if(WARPSIGHT_SANITIZE STREQUAL "thread") # No parser has threads.
  return()
endif()

add_library(fuzz_shared STATIC EXCLUDE_FROM_ALL fuzz.c)
target_link_libraries(fuzz_shared ws_report ws_job ws_import)

function(fuzz_target name)
  add_executable(fuzz.${name} EXCLUDE_FROM_ALL fuzz_${name}.c)
  target_link_libraries(fuzz.${name} ${ARGN})
  add_dependencies(tests fuzz.${name})
  if(WARPSIGHT_FUZZ)
    target_link_options(fuzz.${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz.${name} PRIVATE replay.c)
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS regressions/${name}/*)
  if(inputs)
    add_test(NAME fuzz.${name} COMMAND fuzz.${name} ${inputs})
    set_tests_properties(fuzz.${name} PROPERTIES LABELS unit TIMEOUT 60)
  endif()
endfunction()

fuzz_target(binary ws_binary)
fuzz_target(database fuzz_shared)
fuzz_target(ptx ws_ptx)
fuzz_target(spool fuzz_shared)
fuzz_target(text fuzz_shared)

add_executable(fuzz.make_spool EXCLUDE_FROM_ALL make_spool.c)
target_link_libraries(fuzz.make_spool ws_import)
