// Compares each activity's touches with the history, and reports the races that talks leave.
#include "device/races/judge.h"

#include "base/vec.h"
#include "device/lasting_text.h"
#include "device/platform.h"
#include "device/races/race_report.h"
#include "record/spool.h"

// Of suspects: beyond this they are settled without a wait.
enum { MANY_SUSPECTS = 1024 };

// A race, unless a talk turns up among the activities up to the number `due`.
typedef struct {
    Activity *earlier, *later;              // references
    MemoryTouch earlier_touch, later_touch; // without their bytes
    RaceRegion *region;                     // a reference
    uint64_t address, due;
} Suspect;

static struct { Activity *first, *last; } waiting, doubtful; // references
static Suspect *suspects;                                    // a vector
static size_t suspects_settled;
static pthread_cond_t caught_up = PTHREAD_COND_INITIALIZER;

// All below this number have been judged.
static uint64_t judged_below(void) { return waiting.first ? waiting.first->number : NOT_YET; }

// ---- Comparing ----

typedef struct {
    Activity *activity;
    const RegionTouch *own;
} TouchInHand;

bool judge_uses_conflict(const MemoryTouch *a, const MemoryTouch *b) {
    return (a->use | b->use) & USE_WRITES && !(a->use & b->use & USE_STRONG) &&
           !(a->stores_one_value && b->stores_one_value && a->value == b->value &&
             a->bytes->bounds.start == b->bytes->bounds.start &&
             a->bytes->bounds.end == b->bytes->bounds.end);
}

static bool compare_with_past_touch(const PastTouch *past, void *context) {
    const TouchInHand *hand = context;
    Activity *activity = hand->activity;
    const MemoryTouch *touch = &hand->own->touch;
    RaceSide earlier = {past->activity, &past->touch}, later = {activity, touch};
    bool conflict = judge_uses_conflict(&past->touch, touch);
    uint64_t address;
    if ((!conflict && !((past->touch.use | touch->use) & USE_LISTENS) &&
         activity->kind != ACTIVITY_HOST) ||
        !byte_sets_meet(past->touch.bytes, touch->bytes, &address) ||
        talks_note_if_signal(earlier, later) || !conflict || activity->is_unseen ||
        (activity->is_scan && !byte_set_covers(past->touch.bytes, touch->bytes)))
        return true;
    // An atomic reads too.
    past->activity->has_racy_read |= past->touch.use % USE_MODES != USE_WRITES;
    activity->has_racy_read |= touch->use % USE_MODES != USE_WRITES;
    if (race_is_reported(earlier, later)) return true;
    arrput(suspects,
           ((Suspect){activity_keep(past->activity), activity_keep(activity), past->touch, *touch,
                      region_keep(hand->own->region), address, activities_now()}));
    return true;
}

static void judge_activity(Activity *activity) {
    arreach(own, activity->touches) {
        for (unsigned mode = 0; mode < USE_MODES; mode++)
            if ((mode | own->touch.use) & USE_WRITES)
                history_visit_unordered(own->region, mode, own->touch.bytes->bounds, activity,
                                        compare_with_past_touch, &(TouchInHand){activity, own});
    }
    arreach(own, activity->touches) {
        if (activity->kind != ACTIVITY_HOST) history_add(own->region, activity, &own->touch);
        byte_set_release(own->touch.bytes);
        region_release(own->region);
    }
    arrfree(activity->touches);
}

// ---- Settling ----

static void settle_suspects_below(uint64_t number) {
    for (; suspects_settled < arrlenu(suspects); suspects_settled++) {
        Suspect *suspect = &suspects[suspects_settled];
        if (suspect->due >= number) return;
        RaceSide earlier = {suspect->earlier, &suspect->earlier_touch},
                 later = {suspect->later, &suspect->later_touch};
        if (!race_is_reported(earlier, later) && !talks_order(suspect->earlier, suspect->later))
            race_report(earlier, later, suspect->region, suspect->address);
        activity_release(suspect->earlier);
        activity_release(suspect->later);
        region_release(suspect->region);
    }
    arrfree(suspects);
    suspects_settled = 0;
}

static void settle_first_doubtful(void) {
    Activity *activity = doubtful.first;
    doubtful.first = activity->next_doubtful;
    arreach(defect, activity->doubts) if (!activity->has_racy_read) spool_put(defect);
    arrfree(activity->doubts);
    activity_release(activity);
}

void judge_settle(void) {
    settle_suspects_below(judged_below());
    if (!suspects) talks_forget_before(judged_below());
    while (doubtful.first && doubtful.first->retired_at < judged_below()) settle_first_doubtful();
}

void judge_doubt(Activity *activity, Defect defect) {
    if (activity->stream.kind == STREAM_DEFAULT && !activities_have_forked())
        return spool_put(&defect), spool_flush();
    if (!activity->doubts) {
        activity->next_doubtful = NULL;
        *(doubtful.first ? &doubtful.last->next_doubtful : &doubtful.first) = activity;
        doubtful.last = activity_keep(activity);
    }
    arrput(activity->doubts, defect);
}

// ---- The line of activities ----

void judge_enlist(Activity *activity) {
    *(waiting.first ? &waiting.last->next_to_judge : &waiting.first) = activity_keep(activity);
    waiting.last = activity;
}

void judge_add_touch(Activity *activity, MemoryTouch touch) {
    touch.place.file = lasting_text(touch.place.file);
    arrput(activity->touches, ((RegionTouch){region_of(touch.allocation), touch}));
}

static void judge_first_in_line(void) {
    Activity *activity = waiting.first;
    judge_activity(activity);
    waiting.first = activity->next_to_judge;
    activity_release(activity);
    if (arrlenu(suspects) - suspects_settled > MANY_SUSPECTS) settle_suspects_below(judged_below());
}

void judge_take_touches(Activity *activity) {
    activity->touches_are_known = true;
    while (waiting.first && waiting.first->touches_are_known) judge_first_in_line();
    if (!waiting.first) pthread_cond_broadcast(&caught_up);
}

const Activity *judge_awaited(void) { return waiting.first; }

bool judge_catch_up(Time deadline) {
    while (waiting.first && device_wait_until(&caught_up, deadline)) continue;
    return !waiting.first;
}

void judge_finish(void) {
    while (waiting.first) {
        // A kernel that has not ended may be talking with anything.
        if (!waiting.first->touches_are_known) {
            talks_note_from_host(waiting.first);
            talks_note_to_host(waiting.first);
        }
        waiting.first->touches_are_known = true;
        judge_first_in_line();
    }
    settle_suspects_below(NOT_YET);
    while (doubtful.first) settle_first_doubtful();
}
