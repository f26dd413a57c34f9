// Opens a host ELF file with its debug information, which may be in a file of its own.
#pragma once

#include <elfutils/libdwfl.h>

// Gives a module at the file's own addresses, or NULL. Either way the caller ends `*session` with
// dwfl_end. Only files of this machine are read: no debuginfod server is asked.
Dwfl_Module *debug_file_open(const char *path, Dwfl **session);
