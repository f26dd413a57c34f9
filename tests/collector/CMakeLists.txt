# A stand-in for CUPTI, and a program that runs the real collector on it.
find_library(CUPTI_LIBRARY NAMES cupti libcupti.so.13 libcupti.so.12 REQUIRED
             HINTS ${CUDA_ROOT} ${CUDA_ROOT}/extras/CUPTI PATH_SUFFIXES lib64 lib)
add_library(standin-cupti SHARED EXCLUDE_FROM_ALL standin/cupti.c)
target_link_libraries(standin-cupti PRIVATE ws_collector -Wl,--no-as-needed ${CUPTI_LIBRARY})
set_target_properties(standin-cupti PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY .)
add_executable(standin-program EXCLUDE_FROM_ALL standin/program.c shallow_dlopen.c)
target_link_libraries(standin-program standin-cupti dep::cuda ${CMAKE_DL_LIBS})
target_include_directories(standin-program SYSTEM PRIVATE ${CMAKE_SOURCE_DIR}/src/machine/include)
add_executable(standin-soft-card EXCLUDE_FROM_ALL standin/soft_card.c)
target_link_libraries(standin-soft-card standin-cupti dep::cuda ${CMAKE_DL_LIBS})
target_include_directories(standin-soft-card SYSTEM PRIVATE ${CMAKE_SOURCE_DIR}/src/machine/include)
add_dependencies(tests standin-program standin-soft-card)

target_link_libraries(collector.chips ws_metrics)
set_target_properties(collector.chips standin-program PROPERTIES ENABLE_EXPORTS ON)
