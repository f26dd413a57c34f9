// One report on the profiles of a job's ranks.
#pragma once

#include "cli/commands/profile/log.h"

typedef struct {
    char *path;
    bool in_folder; // not named itself, and so it may be anything
} RankFile;

// The files that -i names, with each folder's in its place, and run.2 before run.10. The
// reports that warpsight has written into a folder are left out.
bool ranks_list_files(const Options *options, RankFile **files, Error *error);
void ranks_free_files(RankFile *files);

// Reads the files one at a time. One that cannot be read makes the report partial.
Fault ranks_report(const Options *options, const RankFile *files, Log *log, Error *error);
