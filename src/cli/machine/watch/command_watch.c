// `warpsight watch`: samples the GPUs, for a live view or for lines of CSV or JSON.
#include <math.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/query.h"
#include "cli/machine/watch/watch.h"

extern const Command command_watch;

static const char ABOUT[] =
    "A live view of each GPU, with history graphs of load, memory, power, temperature, clocks,\n"
    "throttle reasons and PCIe traffic, and the processes. Up and down choose a GPU; q quits.\n"
    "When piped, it prints CSV: a line for each GPU and sample. GPUs are numbered as in "
    "nvidia-smi.\n";

typedef struct {
    double interval;
    int64_t count; // 0: until stopped
    const char *ids;
    bool csv;
    Destination *json;
} WatchOptions;

static volatile sig_atomic_t stopped;

static void note_stop_signal(int signal) { stopped = signal; }

static const Option OPTIONS[] = {
    {"loop", 'l', "SECONDS", option_keep_number, offsetof(WatchOptions, interval),
     "the time between samples; 1 by default", .least = 0.01, .most = 86400, .unit = "seconds"},
    {"count", 'n', "N", option_keep_whole, offsetof(WatchOptions, count), "stop after N samples",
     .least = 1, .most = 1e9},
    {"id", 'i', "LIST", option_keep_word, offsetof(WatchOptions, ids),
     .help = "only these GPUs: numbers or UUIDs, with commas between them"},
    {"csv", 0, NULL, option_set_switch, offsetof(WatchOptions, csv),
     .help = "print CSV even on a terminal"},
    QUERY_OPTIONS(offsetof(WatchOptions, json), "print JSON lines"),
};

static Fault check_one_format(void *settings, Error *error) {
    const WatchOptions *options = settings;
    if (!options->csv || !options->json) return FAULT_NONE;
    return error_set(error, "choose --csv or --json"), FAULT_BAD_OPTION;
}

static bool add_monitor_by_id(Monitor **monitors, const NvmlGpu *gpus, const char *id,
                              Error *error) {
    char *end;
    long index = strtol(id, &end, 10);
    const NvmlGpu *gpu = nvml_find(gpus, id, id);
    if (*id && !*end && index >= 0 && index < arrlen(gpus)) gpu = &gpus[index];
    if (!gpu)
        return error_set(error, "there is no GPU '%s'; the numbers here end at %td", id,
                         arrlen(gpus) - 1);
    arrput(*monitors, ((Monitor){.gpu = *gpu}));
    return true;
}

static bool choose_gpus(Monitor **monitors, const char *ids, Error *error) {
    NvmlGpu *gpus = NULL;
    if (!nvml_gpus(&gpus, error)) return error_prefix(error, "no GPU to watch");
    char *copy = ids ? xstrdup(ids) : NULL;
    bool chosen = true;
    for (char *rest = copy; chosen && rest;)
        chosen = add_monitor_by_id(monitors, gpus, strsep(&rest, ","), error);
    if (!ids) arreach(gpu, gpus) arrput(*monitors, ((Monitor){.gpu = *gpu}));
    free(copy);
    arrfree(gpus);
    return chosen;
}

// Keys are answered at least once, so that sampling that overruns its interval can be quit.
static void wait_for_next_sample(int64_t deadline, Screen *screen) {
    do {
        int64_t left = deadline - units_now_ns();
        if (left < 0) left = 0;
        if (!screen)
            nanosleep(&(struct timespec){left / 1000000000, left % 1000000000}, NULL);
        else if (!screen_wait(screen, (int)((left + 999999) / 1000000)))
            stopped = true;
    } while (!stopped && units_now_ns() < deadline);
}

static void sample_until_stopped(Monitor *monitors, const WatchOptions *options) {
    struct sigaction action = {.sa_handler = note_stop_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    bool live = !options->csv && !options->json && isatty(STDOUT_FILENO);
    Screen *screen = live ? screen_open(monitors, options->interval) : NULL;
    if (live && !screen) console_note("This terminal cannot show the live view; printing CSV.");
    if (!screen && !options->json) watch_print_csv_header();
    int64_t due = units_now_ns();
    for (int64_t taken = 1; !stopped; taken++) {
        arreach(monitor, monitors) monitor_sample(monitor);
        if (screen)
            screen_update(screen);
        else
            (options->json ? watch_print_json : watch_print_csv)(monitors);
        if (fflush(stdout) != 0 || taken == options->count) break;
        // After a pause, go on from now: do not catch up.
        due += llround(options->interval * 1e9);
        if (due < units_now_ns()) due = units_now_ns();
        if (!stopped) wait_for_next_sample(due, screen);
    }
    if (screen) screen_close(screen);
}

static int watch_chosen_gpus(const WatchOptions *options) {
    int status = EXIT_SUCCESS;
    Monitor *monitors = NULL;
    Error error;
    if (choose_gpus(&monitors, options->ids, &error))
        sample_until_stopped(monitors, options);
    else
        status = console_error(EXIT_FAILURE, "%s", error.message);
    arreach(monitor, monitors) monitor_free(monitor);
    arrfree(monitors);
    return status;
}

static int run_watch(int argc, char **argv) {
    WatchOptions options = {.interval = 1};
    int status;
    if (command_read_options(&command_watch, argc, argv, &options, &status) &&
        query_begin(options.json, true, &status))
        status = query_end(watch_chosen_gpus(&options));
    arrfree(options.json);
    return status;
}

const Command command_watch = {
    .syntax = {.command = "watch", .options = OPTIONS, .conclude = check_one_format},
    .summary = "watch the GPUs' load, memory, power, clocks and processes",
    .about = ABOUT,
    .run = run_watch,
};
