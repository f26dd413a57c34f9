// The result of `warpsight bench`, and its two forms.
#pragma once

#include "cli/machine/bench/figures.h"

typedef enum {
    LIMIT_NONE,
    LIMIT_LINK,
    LIMIT_MEMORY,
    LIMIT_FP32,
    LIMIT_FP64,
    LIMIT_OVERLAP,
    LIMIT_KINDS
} Limit;

typedef struct {
    const Gpu *gpu;
    CardFigure *figures;
    double limits[LIMIT_KINDS]; // any may be unknown
    GpuModel card;
    const char *kept, *copy; // its file in the cache and the one that was asked for, or NULL
} BenchResult;

void bench_print_text(const BenchResult *result);
void bench_print_json(const BenchResult *result);
