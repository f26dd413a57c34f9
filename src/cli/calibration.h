// The figures that `warpsight bench` keeps for a card.
#pragma once

#include "findings/findings.h"

// A line of the probe's output (see probe/probe.h), which is also how it is kept.
typedef struct {
    char name[32];
    int64_t parameter; // bytes, streams or a peer's ordinal
    double value;
} CardFigure;

// A vector of the lines that are figures, whose values are finite and positive.
CardFigure *figures_parse(const char *text);
// The value with the highest parameter under that name, or unknown.
double figures_value(const CardFigure *figures, const char *name);

// Returns the file's path, which the caller frees, or NULL.
char *calibration_save(const char *device_name, const CardFigure *figures, Error *error);
// All unknown if that card, named as in a Device record, has not been measured.
Calibration calibration_load(const char *device_name);
