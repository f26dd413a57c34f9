// What lies behind a Profile: its back end and its look-up tables. Private to this folder.
#pragma once

#include "profile/profile.h"
#include "profile/totals.h"

typedef struct {
    const char *text;
    const char *kernel_name, *short_name; // filled when first asked for
} ProfileString;

// A record's place in its vector, by type, process and id.
typedef struct {
    struct {
        uint32_t type, pid, id;
    } key;
    size_t value;
} RecordPlace;

struct ProfileIndex {
    Backend backend;
    Arena arena;
    ProfileString *strings;
    struct {
        char *key;
        Text value;
    } * numbers;
    char *scratch;
    RecordPlace *places; // processes, devices, streams and labels
    RecordPlace *halves; // ranges that wait for their other half
    int64_t last_pid;
    TotalPlace *total_places;
};

// Masks the secrets in a string that is a command line.
void profile_mask_command(Profile *profile, Text command);
