// The tables that compare the ranks of a job.
#include "base/memory.h"
#include "job/job.h"
#include "report/text/sheet.h"

// A brief report lists all ranks up to this many, and of more only those that stand out.
enum { BRIEF_RANKS = 16 };

typedef struct {
    const Sheet *sheet;
    const Job *job;
} Ranks;

static void put_amount(Table *table, Measure measure, int64_t value) {
    if (measure_names[measure].is_time)
        cell_scaled(table, SCALE_TIME, as_double(value));
    else
        cell_integer(table, value);
}

static void put_spread(Table *table, Measure measure, const Spread *spread, const char *name) {
    bool even = spread->min == spread->max;
    put_amount(table, measure, spread->min);
    cell_integer(table, even ? UNKNOWN(int64_t) : spread->min_rank);
    put_amount(table, measure, spread->median);
    put_amount(table, measure, spread->max);
    cell_integer(table, even ? UNKNOWN(int64_t) : spread->max_rank);
    cell_integer(table, (int64_t)spread->ranks);
    cell_text(table, name);
}

static void put_measures(Table *table, const void *data) {
    const Job *job = ((const Ranks *)data)->job;
    for (Measure measure = 0; measure < MEASURES; measure++)
        if (job->spreads[measure].ranks)
            put_spread(table, measure, &job->spreads[measure], measure_names[measure].title);
}

static void put_kernels(Table *table, const void *data) {
    const Job *job = ((const Ranks *)data)->job;
    arreach(kernel, job->kernels) {
        if (table->style->brief && kernel - job->kernels == BRIEF_ROWS)
            return sheet_more_rows(table, arrlen(job->kernels) - BRIEF_ROWS);
        put_spread(table, job->load, &kernel->load,
                   profile_kernel_name(job->profile, kernel->kernel));
    }
}

static void print_spreads(const Ranks *ranks, void (*put_rows)(Table *table, const void *data)) {
#define AMOUNT(title) {title, .width = 10, .grows = true}
    Column columns[] = {AMOUNT("Min"),
                        {"Rank", "Min Rank", .width = 6, .spare = 1},
                        AMOUNT("Median"),
                        AMOUNT("Max"),
                        {"Rank", "Max Rank", .width = 6},
                        {"Ranks", .width = 7, .spare = 2},
                        {.title = "Name"}};
    Table table = SHEET_TABLE(ranks->sheet, columns);
    table.units_row = UNITS_NEVER; // a column holds times and counts
    table_print(&table, put_rows, ranks);
}

static bool stands_out(const Job *job, const Rank *rank) {
    const Spread *load = &job->spreads[job->load];
    return rank->straggler || rank->partial || rank->number == load->min_rank ||
           rank->number == load->max_rank;
}

static void put_ranks(Table *table, const void *data) {
    const Job *job = ((const Ranks *)data)->job;
    bool cut = table->style->brief && arrlen(job->ranks) > BRIEF_RANKS;
    ptrdiff_t listed = 0;
    arreach(rank, job->ranks) {
        if (cut && (listed == BRIEF_RANKS || !stands_out(job, rank))) continue;
        listed++;
        cell_integer(table, rank->number);
        for (Measure measure = 0; measure < MEASURES; measure++)
            put_amount(table, measure, rank->measures[measure]);
        if (rank->straggler || rank->partial)
            cell_text(table, rank->straggler ? "straggler" : "partial");
        else
            cell_empty(table);
        cell_text(table, rank->file ? rank->file : number_printf("process %u", rank->pid).text);
    }
    if (listed < arrlen(job->ranks)) sheet_more_rows(table, arrlen(job->ranks) - listed);
}

static void print_ranks(const Ranks *ranks) {
    const Job *job = ranks->job;
    Column columns[MEASURES + 3] = {{"Rank", .width = 6}};
    for (Measure measure = 0; measure < MEASURES; measure++) {
        bool telling = measure == job->load || measure == MEASURE_EXPOSED;
        columns[measure + 1] = (Column){measure_names[measure].title, .width = 10, .optional = true,
                                        .grows = true, .spare = telling ? 0 : (int)measure + 1};
    }
    columns[MEASURES + 1] = (Column){"Note", .width = 11, .optional = true};
    columns[MEASURES + 2].title = "Profile";
    table_print(&(Table)SHEET_TABLE(ranks->sheet, columns), put_ranks, ranks);
}

void print_job(const Sheet *sheet, const Job *job) {
    Ranks ranks = {sheet, job};
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "Spread over %td ranks:", arrlen(job->ranks));
    print_spreads(&ranks, put_measures);
    if (job->kernels) {
        fputc('\n', sheet->stream);
        sheet_heading(sheet, "Kernels over ranks, by %s:",
                      job->load == MEASURE_COMPUTE   ? "time"
                      : job->load == MEASURE_THREADS ? "threads launched"
                                                     : "warp instructions");
        print_spreads(&ranks, put_kernels);
    }
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "Ranks:");
    print_ranks(&ranks);
}
