# The program that runs one captured launch. The launcher starts it on the software device.
add_executable(warpsight-replay main.c placing.c)
target_link_libraries(warpsight-replay ws_record ws_machine ws_base dep::cuda ${CMAKE_DL_LIBS})
set_target_properties(warpsight-replay PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
