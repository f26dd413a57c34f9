// Reads the spool files of a folder into a profile, while they are still being written.
#pragma once

#include "profile/profile.h"

typedef struct {
    Profile *profile;
    const char *folder;
    struct SpoolFile *files;
} SpoolReader;

// Adds what is new since the last call, and gives the disk space that it took back.
void spool_reader_poll(SpoolReader *reader);
// Polls a last time, adds a notice for each file that could not be written, and frees the reader.
void spool_reader_finish(SpoolReader *reader);
