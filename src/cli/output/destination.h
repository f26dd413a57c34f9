// The files that a command's options name for its reports.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    const char *kind; // as for guard_claim
    const char *name;
    bool is_pattern; // see pattern.h
} Destination;

// This rank's path for it, which the caller frees. `pid` is for a pattern's %p.
char *destination_path(const Destination *destination, uint32_t pid);
// Before the work: false if the guard refuses it. Claim it again once more inputs are known.
bool destination_claim(const Destination *destination, Error *error);

typedef void ReportPrinter(const void *subject, FILE *stream);
bool destination_write(const Destination *destination, uint32_t pid, ReportPrinter *print,
                       const void *subject, Error *error);

// The rest take a vector. One that is there already is not added.
void destinations_add(Destination **destinations, Destination destination);
bool destinations_claim(const Destination *destinations, Error *error);
bool destinations_use_stdout(const Destination *destinations);
// One that fails does not keep the others from being written.
bool destinations_write(const Destination *destinations, ReportPrinter *print, const void *subject,
                        Error *error);
