// The list of what a build depended on, so that it is repeated only when that has changed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

typedef struct {
    struct timespec began; // the build
    // The list may lack something, or a file has changed since the build began.
    bool unsure;
    struct {
        char *key;
        bool value; // it is there
    } * paths;
} BuildInputs;

// False if it is no regular file, or is in the list already.
bool build_inputs_add_file(BuildInputs *inputs, const char *path);
// A path that matters if it comes to exist. One that exists now is passed over.
void build_inputs_add_absent(BuildInputs *inputs, const char *path);

// Is given each file in a list that is made or checked.
typedef void (*InputSink)(const char *path);

// Writes the list, unless it is unsure, and frees it.
void build_inputs_save(BuildInputs *inputs, const char *list, InputSink on_input);
// Whether there is a list, and all in it is as it was.
bool build_inputs_unchanged(const char *list, InputSink on_input);
