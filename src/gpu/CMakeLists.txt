module(gpu ws_base dep::cuda Threads::Threads m)

# Each file of cards/ is a built-in model: "card_files.inc" has its id and its text.
file(GLOB cards CONFIGURE_DEPENDS cards/*.card)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cards})
set(entries "")
foreach(card ${cards})
  get_filename_component(id ${card} NAME_WE)
  file(READ ${card} text HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" text "${text}")
  string(APPEND entries "{\"${id}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/card_files.inc CONTENT "@entries@" @ONLY)
