module(collector ws_record ws_binary ws_ptx ws_base ws_machine dep::cuda ${CMAKE_DL_LIBS})

# The library that the driver loads into the program. Its two entry points pull the rest in.
add_library(warpsight-collector MODULE collector.c)
target_link_libraries(warpsight-collector ws_collector)
target_link_options(warpsight-collector PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete
                    LINKER:--no-undefined)
add_dependencies(warpsight-collector warpsight-hooks)
