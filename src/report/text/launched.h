// GPU work with the calls that started it, for the tables of ranges and operators.
#pragma once

#include "report/text/sheet.h"

typedef struct {
    const Call *call;
    const Kernel *kernel; // or else it is a copy
    const Copy *copy;
} Launched;

// The sheet's kernels and copies that have a call, by its thread and time. The caller frees the
// vector.
Launched *launched_work(const Sheet *sheet);
// The index of the first that a thread launched at or after a time, or of the one after its last.
size_t launched_from(const Launched *work, uint32_t thread, Time time);
// It may be unknown.
Time launched_time(const Launched *item);

// All ranges, or all operators, of one name.
typedef struct {
    Text key; // the name
    int64_t calls, launches;
    double host_time, gpu_time;
} Launcher;

// A map that starts as NULL. The entry lasts until the next is added.
Launcher *launcher_named(Launcher **launchers, Text name);
// Prints them in the order given, under a heading, and frees the map.
void launchers_print(const Sheet *sheet, const char *heading, Launcher *launchers,
                     int (*order)(const void *left, const void *right));
