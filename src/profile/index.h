// What lies behind a Profile: its back end and its look-up tables. Private to this folder.
#pragma once

#include "profile/profile.h"
#include "profile/totals.h"

typedef struct {
    const char *text;
    const char *kernel_name, *short_name; // filled when first asked for
} String;

// A record's place in its vector, by type, process and id.
typedef struct {
    struct {
        uint32_t type, pid, id;
    } key;
    size_t value;
} Place;

struct ProfileIndex {
    Backend backend;
    Arena arena;
    String *strings;
    struct {
        char *key;
        Text value;
    } * numbers;
    char *scratch;
    Place *places; // processes, devices, streams and labels
    Place *halves; // ranges that wait for their other half
    int64_t last_pid;
    TotalPlace *total_places;
};

// Masks the secrets in a string that is a command line.
void profile_mask_command(Profile *profile, Text command);
