# How a folder of src/ becomes a library.

# module(NAME LIBRARY...): every C file below this folder, as the archive ws_NAME.
function(module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(ws_${name} STATIC ${sources})
  target_link_libraries(ws_${name} PUBLIC ${ARGN})
endfunction()

# registry(PREFIX): writes "PREFIX_list.inc", a line ENTRY(PREFIX_NAME) for each file PREFIX_NAME.c
# below this folder. The file defines an object of that name, so adding it is all that it takes.
# They are in order of path or, after BY_NAME, in order of name.
function(registry prefix)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${prefix}_*.c)
  set(entries "")
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    list(APPEND entries "ENTRY(${name})\n")
  endforeach()
  if(ARGN STREQUAL BY_NAME)
    list(SORT entries)
  endif()
  list(JOIN entries "" entries)
  file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/${prefix}_list.inc CONTENT "${entries}")
endfunction()
