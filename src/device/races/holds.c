// Holds back work that the host can watch.
#include "device/races/holds.h"

#include <sys/param.h>

#include "base/units.h"
#include "device/platform.h"
#include "device/races/activity.h"

enum { LONGEST_HOLD_NS = 50 * 1000 * 1000, SHORTEST_HOLD_NS = 200 * 1000 };

static uint64_t released;
// It halves when it runs out, since a host that waits in its own way will do so again.
static Time patience = LONGEST_HOLD_NS;
static pthread_cond_t more_is_released = PTHREAD_COND_INITIALIZER;

void holds_release_up_to(uint64_t number) {
    if (number <= released) return;
    released = number;
    pthread_cond_broadcast(&more_is_released);
}

void holds_await_release(uint64_t number) {
    if (number <= released) return;
    Time due = units_now_ns() + patience;
    while (number > released) {
        if (device_wait_until(&more_is_released, due)) continue;
        patience = MAX(patience / 2, SHORTEST_HOLD_NS);
        return holds_release_up_to(activities_now());
    }
    patience = MIN(patience + patience / 2, LONGEST_HOLD_NS);
}
