// CUPTI's activity tracing: which kinds are on, and the buffers that carry them.
#pragma once

#include "machine/cupti.h"
#include "record/record.h"

// Starts at once, unless the settings say to wait for cudaProfilerStart.
CUptiResult tracing_start(void);
// For cudaProfilerStart and cudaProfilerStop.
void tracing_set_running(bool running);
bool tracing_is_running(void);
// Records this thread's time from `start` until now.
void tracing_put_overhead(OverheadKind kind, Time start, uint32_t correlation);
// For passes of counters, which tracing would slow or spoil. No other thread may launch meanwhile.
void tracing_pause_kernels(bool paused);
// Unified memory can only be traced once there is a context.
void tracing_add_managed(void);

// Takes the complete records, even of buffers that CUPTI keeps back.
void tracing_drain(void);
// Takes what it can without a flush, which may never return: the records before the first kernel or
// copy that no flush has completed.
void tracing_salvage(void);
// Takes all records, and says what is missing. Work that has not finished is dropped.
void tracing_flush(void);
// False if an unknown number of records is missing.
bool tracing_is_whole(void);
