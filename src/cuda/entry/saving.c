// Gets the records that are still being gathered into the spool.
#include "cuda/entry/saving.h"

#include "base/units.h"
#include "cuda/entry/unchecked.h"
#include "device/races/judge.h"
#include "device/schedule/timeline.h"
#include "device/watch/counting.h"
#include "device/watch/estimate_records.h"
#include "hooks/hooks.h"
#include "record/spool.h"

// A save is a write to a file, so a program that waits all the time gets one only now and then.
enum { FIRST_SAVES = 256, SAVE_PERIOD_NS = 20 * 1000 * 1000 };

void saving_gather_clock_reads(void) {
    for (uint32_t correlation; (correlation = hooks.take_timed_call());)
        spool_put(&(ClockRead){.correlation = correlation});
}

void saving_gather_records(void) {
    timeline_announce_unfinished();
    counting_flush();
    estimate_flush();
    saving_gather_clock_reads();
}

void saving_gather_last_records(void) {
    saving_gather_records();
    judge_finish();
    unchecked_report();
}

void saving_after_wait(void) {
    static uint64_t saves, tasks_saved;
    static Time last_save;
    if (tasks_saved == tasks_worked()) return;
    Time now = units_now_ns();
    if (saves >= FIRST_SAVES && now - last_save < SAVE_PERIOD_NS) return;
    saves++;
    last_save = now;
    tasks_saved = tasks_worked();
    saving_gather_records();
    spool_flush();
}
