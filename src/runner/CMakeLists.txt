module(runner ws_findings ws_machine ws_binary dep::dw dep::zlib)

# Many machines lack elfutils, so a copy goes with the program. It has a folder of its own, since
# the one above may be put on the library path of the user's program.
file(COPY ${dw_LIBRARY} ${elf_LIBRARY} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/elfutils
     FOLLOW_SYMLINK_CHAIN)
