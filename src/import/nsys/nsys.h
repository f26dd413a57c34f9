// What the parts of the Nsight Systems reader share.
#pragma once

#include "import/database.h"

typedef struct {
    Database *database;
    Profile *profile;
    Time shift; // added to all times, so that what began before the session keeps its length
} Nsys;

// The two parts of a globalPid or globalTid column.
static inline uint32_t nsys_pid(Row *row, const char *column) {
    return (uint32_t)((uint64_t)row_integer(row, column, 0) >> 24 & 0xffffff);
}
static inline uint32_t nsys_thread(Row *row) { return row_number(row, "globalTid") & 0xffffff; }

// A time column on the profile's clock, or unknown.
Time nsys_time(const Nsys *nsys, Row *row, const char *column);
#define NSYS_SET_TIMES(record, nsys, row) \
    SET_TIMES(record, nsys_time(nsys, row, "start"), nsys_time(nsys, row, "end"))

// API calls and their call sites, overheads, NVTX, and the ranges of MPI and other libraries.
void nsys_read_host(Nsys *nsys);
