registry(command BY_NAME)
module(cli ws_runner ws_report ws_import dep::ncurses dep::tinfo)

add_executable(warpsight main.c)
target_link_libraries(warpsight ws_cli)
set_target_properties(warpsight PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
# One program: it behaves as nvprof under that name.
add_custom_command(TARGET warpsight POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink warpsight ${CMAKE_BINARY_DIR}/bin/nvprof)

# Findings name their examples where an installation has them.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/warpsight)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/examples ${CMAKE_BINARY_DIR}/share/warpsight/examples SYMBOLIC)
