# The software device links these in; on a GPU they are preloaded by themselves. They also go into
# programs that have no sanitizer's runtime, and ahead of it in those that do.
add_library(ws_hooks OBJECT clocks.c endings.c hooks.c)
target_link_libraries(ws_hooks PUBLIC ${CMAKE_DL_LIBS})
target_compile_options(ws_hooks PRIVATE -fno-sanitize=all)

# Only the software device has these. Its own code keeps to the real clock, so each function of
# time that it calls is listed here.
add_library(ws_host_clock OBJECT host_clock.c waits.c)
foreach(name clock_gettime pthread_cond_timedwait pthread_cond_clockwait pthread_mutex_timedlock
             sem_clockwait)
    target_link_options(ws_host_clock INTERFACE LINKER:--wrap=${name})
endforeach()
target_compile_options(ws_host_clock PRIVATE -fno-sanitize=all)

# These too, for `check`. They do nothing until they are asked to.
add_library(ws_check_hooks OBJECT buffers.c faults.c heap_blocks.c)
target_compile_options(ws_check_hooks PRIVATE -fno-sanitize=all)

add_library(warpsight-hooks MODULE)
target_link_libraries(warpsight-hooks ws_hooks)
target_link_options(warpsight-hooks PRIVATE -fno-sanitize=all LINKER:--no-undefined)
