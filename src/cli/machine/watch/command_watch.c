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

static const char HELP[] =
    "Usage: warpsight watch [OPTIONS]\n"
    "\n"
    "A live view of each GPU, with history graphs of load, memory, power, temperature, clocks,\n"
    "throttle reasons and PCIe traffic, and the processes. Up and down choose a GPU; q quits.\n"
    "When piped, it prints CSV: a line for each GPU and sample. GPUs are numbered as in "
    "nvidia-smi.\n"
    "\n"
    "Options:\n"
    "  -l, --loop SECONDS   the time between samples; 1 by default\n"
    "  -n, --count N        stop after N samples\n"
    "  -i, --id LIST        only these GPUs: numbers or UUIDs, with commas between them\n"
    "  --csv                print CSV even on a terminal\n"
    "  --json               print JSON lines\n"
    "  -f                   let --json FILE.json replace any file\n";

typedef struct {
    double interval;
    int64_t count; // 0: until stopped
    const char *ids;
    bool csv, json;
} Plan;

static volatile sig_atomic_t stopped;

static void stop(int signal) { stopped = signal; }

static void read_options(Query *query, Plan *plan) {
    static const struct option options[] = {{"loop", required_argument, NULL, 'l'},
                                            {"count", required_argument, NULL, 'n'},
                                            {"id", required_argument, NULL, 'i'},
                                            {"csv", no_argument, NULL, 'c'},
                                            {0}};
    query->options = options;
    query->letters = "l:n:i:";
    for (int option; (option = query_next_option(query));) {
        if (option == 'l') plan->interval = query_number(query, "-l", 0.01, 86400);
        if (option == 'n') plan->count = (int64_t)query_number(query, "-n", 1, 1e9);
        if (option == 'i') plan->ids = optarg;
        if (option == 'c') plan->csv = true;
    }
    plan->json = query->json;
    if (!query->failed && plan->csv && plan->json) query_reject(query, "choose --csv or --json");
}

static bool add_by_id(Monitor **monitors, const NvmlGpu *gpus, const char *id, Error *error) {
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
        chosen = add_by_id(monitors, gpus, strsep(&rest, ","), error);
    if (!ids) arreach(gpu, gpus) arrput(*monitors, ((Monitor){.gpu = *gpu}));
    free(copy);
    arrfree(gpus);
    return chosen;
}

// Keys are answered at least once, so that sampling that overruns its interval can be quit.
static void wait_until(int64_t deadline, Screen *screen) {
    do {
        int64_t left = deadline - units_now_ns();
        if (left < 0) left = 0;
        if (!screen)
            nanosleep(&(struct timespec){left / 1000000000, left % 1000000000}, NULL);
        else if (!screen_wait(screen, (int)((left + 999999) / 1000000)))
            stopped = true;
    } while (!stopped && units_now_ns() < deadline);
}

static void watch(Monitor *monitors, const Plan *plan) {
    struct sigaction action = {.sa_handler = stop};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    bool live = !plan->csv && !plan->json && isatty(STDOUT_FILENO);
    Screen *screen = live ? screen_open(monitors, plan->interval) : NULL;
    if (live && !screen) console_note("This terminal cannot show the live view; printing CSV.");
    if (!screen && !plan->json) watch_print_csv_header();
    int64_t due = units_now_ns();
    for (int64_t taken = 1; !stopped; taken++) {
        arreach(monitor, monitors) monitor_sample(monitor);
        if (screen)
            screen_update(screen);
        else
            (plan->json ? watch_print_json : watch_print_csv)(monitors);
        if (fflush(stdout) != 0 || taken == plan->count) break;
        // After a pause, go on from now: do not catch up.
        due += llround(plan->interval * 1e9);
        if (due < units_now_ns()) due = units_now_ns();
        if (!stopped) wait_until(due, screen);
    }
    if (screen) screen_close(screen);
}

static int run(int argc, char **argv) {
    Query query = {.argc = argc, .argv = argv, .streams = true};
    Plan plan = {.interval = 1};
    read_options(&query, &plan);
    int status = query_begin(&query);
    if (status) return status;
    Monitor *monitors = NULL;
    Error error;
    if (choose_gpus(&monitors, plan.ids, &error))
        watch(monitors, &plan);
    else
        status = console_error(EXIT_FAILURE, "%s", error.message);
    arreach(monitor, monitors) monitor_free(monitor);
    arrfree(monitors);
    return query_end(status);
}

const Command command_watch = {"watch", "watch the GPUs' load, memory, power, clocks and processes",
                               HELP, run};
