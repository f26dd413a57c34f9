// Prints samples as lines of CSV or JSON.
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/vec.h"
#include "cli/machine/query.h"
#include "cli/machine/watch/watch.h"

typedef struct {
    char text[48];
} Timestamp;

// In UTC: "2025-01-31T12:00:00.250Z".
static Timestamp utc_timestamp(void) {
    struct timespec now;
    struct tm parts;
    Timestamp stamp;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t used = strftime(stamp.text, sizeof stamp.text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(stamp.text + used, sizeof stamp.text - used, ".%03dZ", (int)(now.tv_nsec / 1000000));
    return stamp;
}

static const char *state_name(const Monitor *monitor) {
    return monitor->reading.lost ? "lost" : "ok";
}

void watch_print_csv_header(void) {
    printf("time,gpu,name,state");
    for (Gauge gauge = 0; gauge < GAUGES; gauge++) printf(",%s", gauge_name(gauge));
    puts(",throttle,processes");
}

static void print_within_quotes(const char *text) {
    for (; *text; text++) *text == '"' ? fputs("\"\"", stdout) : putchar(*text);
}

// Each as PID:BYTES:NAME. The field starts with a digit, so no name can make it a formula.
static void print_processes(const GpuProcess *processes) {
    arreach(process, processes) {
        printf("%s%u:", process == processes ? "" : ";", process->pid);
        if (is_known(process->memory_bytes)) printf("%" PRId64, process->memory_bytes);
        putchar(':');
        if (process->name) print_within_quotes(process->name);
    }
}

void watch_print_csv(const Monitor *monitors) {
    Timestamp now = utc_timestamp();
    arreach(monitor, monitors) {
        const Reading *reading = &monitor->reading;
        printf("%s,%d,\"", now.text, monitor->gpu.index);
        print_within_quotes(monitor->gpu.name);
        printf("\",%s", state_name(monitor));
        for (Gauge gauge = 0; gauge < GAUGES; gauge++)
            !is_known(reading->gauges[gauge]) ? putchar(',')
                                              : printf(",%" PRId64, reading->gauges[gauge]);
        printf(",%s,\"", throttle_text(reading->throttle).text);
        print_processes(monitor->processes);
        puts("\"");
    }
}

static void write_throttle(JsonWriter *json, int64_t throttle) {
    if (!is_known(throttle)) {
        json_null(json, "throttle");
        return;
    }
    ThrottleText words = throttle_text(throttle);
    json_begin_array(json, "throttle");
    for (char *rest = throttle ? words.text : NULL; rest;)
        json_string(json, NULL, strsep(&rest, " "));
    json_end_array(json);
}

static void write_processes(JsonWriter *json, const GpuProcess *processes) {
    json_begin_array(json, "processes");
    arreach(process, processes) {
        json_begin_object(json, NULL);
        json_integer(json, "pid", process->pid);
        json_string(json, "name", process->name);
        json_amount(json, "memory_bytes", process->memory_bytes);
        json_bool(json, "compute", process->compute);
        json_bool(json, "graphics", process->graphics);
        json_end_object(json);
    }
    json_end_array(json);
}

void watch_print_json(const Monitor *monitors) {
    Timestamp now = utc_timestamp();
    arreach(monitor, monitors) {
        JsonWriter *json = query_json_begin(JSON_COMPACT);
        json_string(json, "time", now.text);
        json_integer(json, "gpu", monitor->gpu.index);
        query_json_text(json, "name", monitor->gpu.name);
        query_json_text(json, "uuid", monitor->gpu.uuid);
        json_string(json, "state", state_name(monitor));
        for (Gauge gauge = 0; gauge < GAUGES; gauge++)
            json_amount(json, gauge_name(gauge), monitor->reading.gauges[gauge]);
        write_throttle(json, monitor->reading.throttle);
        write_processes(json, monitor->processes);
        query_json_end(json);
    }
}
