// One process's part of the text report: what its tables share, and the tables themselves.
#pragma once

#include "report/report.h"
#include "report/text/table.h"

// nvprof leaves out no row; warpsight's default report keeps this many of each kind.
enum { BRIEF_ROWS = 12 };
// Before the first device, or after the last, for a table that goes through them in order.
enum { NO_DEVICE = -1 };

typedef struct {
    const Report *report;
    const Profile *profile;
    const TextStyle *style;
    FILE *stream;
    uint32_t pid;
    Quantity prefix; // "==4242== " or "======== "
    struct SheetNames *names;
} Sheet;

// A table on this sheet, with the columns of an array.
#define SHEET_TABLE(sheet, array)                                               \
    {                                                                           \
        .stream = (sheet)->stream, .style = (sheet)->style, .columns = (array), \
        .column_count = COUNT_OF(array)                                         \
    }

Sheet sheet_open(const Report *report, const TextStyle *style, uint32_t pid, FILE *stream);
void sheet_close(Sheet *sheet);

void sheet_heading(const Sheet *sheet, const char *format, ...) PRINTF_LIKE(2);
// A sentence of warpsight's own, wrapped. Under the name nvprof, and in CSV, there is none.
void sheet_remark(const Sheet *sheet, const char *format, ...) PRINTF_LIKE(2);

// Each of these names lasts as long as the sheet.
const char *sheet_kernel_name(const Sheet *sheet, Text symbol);
// "NVIDIA H200 (0)"
const char *sheet_device_name(const Sheet *sheet, uint32_t id);
// "[CUDA memcpy HtoD]"
Quantity sheet_copy_name(unsigned kind);
// A context's or stream's name, or its number.
void sheet_id_cell(const Sheet *sheet, Table *table, LabelKind kind, uint32_t id);

// The row that ends a brief table, for the rest that it leaves out.
void sheet_more_rows(Table *table, ptrdiff_t rest);

// The table of a summary: groups of totals.
typedef struct {
    const char *label;
    const Total *totals; // a vector
    bool sets_units;     // where each column has one
} TotalGroup;
void print_total_groups(const Sheet *sheet, const TotalGroup *groups, size_t count);

void print_summary(const Sheet *sheet);
// With `values`, each launch has its events and metrics beside it.
void print_trace(const Sheet *sheet, bool values);
// Of one device, or of ALL_DEVICES.
void print_sensors(const Sheet *sheet, int64_t id);
void print_managed(const Sheet *sheet, int64_t device);
// A summary for each NVTX range, or one table with a row for each.
void print_ranges(const Sheet *sheet);
void print_range_overview(const Sheet *sheet);
// A framework's operators, by the GPU work that each launched.
void print_operators(const Sheet *sheet);
// The events and metrics that were asked for: a summary, or with --print-gpu-trace a row a launch.
void print_requested(const Sheet *sheet);
// With none asked for, the efficiencies that the profile can give.
void print_efficiencies(const Sheet *sheet);
void print_source_lines(const Sheet *sheet);
// The spread over a job's ranks, of their measures and their kernels, and the ranks themselves.
void print_job(const Sheet *sheet, const struct Job *job);
