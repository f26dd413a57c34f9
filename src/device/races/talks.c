// Tells signals from races, and follows the order that signals give.
#include "device/races/talks.h"

#include "base/vec.h"

enum { MOST_FOLLOWED = 128 };
// A plain access can be to a flag if either side's is this small: a copy's, or a kernel's, which
// may have one for each block.
enum { FLAG_BYTES = 8, FLAG_ARRAY_BYTES = 1024 };

// References. NULL is the host: as speaker until the listener ends, and as listener from when the
// speaker is queued.
typedef struct {
    Activity *speaker, *listener;
} Talk;

static Talk *talks; // a vector
static size_t talks_kept;

static void note_talk(Activity *speaker, Activity *listener) {
    for (size_t back = 1; back <= MOST_FOLLOWED && back <= arrlenu(talks); back++) {
        const Talk *known = &talks[arrlenu(talks) - back];
        if (known->speaker == speaker && known->listener == listener) return;
    }
    arrput(talks, ((Talk){activity_keep(speaker), activity_keep(listener)}));
}

void talks_note_from_host(Activity *listener) { note_talk(NULL, listener); }

void talks_note_to_host(Activity *speaker) { note_talk(speaker, NULL); }

static bool is_flag_sized(RaceSide side) {
    ByteRun bounds = side.touch->bytes->bounds;
    return bounds.end - bounds.start <=
           (side.activity->kind == ACTIVITY_KERNEL ? FLAG_ARRAY_BYTES : FLAG_BYTES);
}

static bool is_signal_to(RaceSide from, RaceSide to) {
    unsigned said = from.touch->use, heard = to.touch->use;
    if (!(said & USE_WRITES) || from.activity->kind == ACTIVITY_ALLOCATION ||
        from.activity->kind == ACTIVITY_FREE)
        return false;
    bool is_flag = is_flag_sized(from) || is_flag_sized(to);
    if (to.activity->kind == ACTIVITY_HOST) return said & USE_SIGNALS || to.activity->polls;
    if (to.activity->kind != ACTIVITY_KERNEL)
        return said & USE_SIGNALS && !(heard & USE_WRITES) && is_flag;
    if (!(heard & USE_LISTENS)) return false;
    if (said & USE_STRONG) return true;
    // An atomic that hands out tickets does not wait for whatever clears its counter.
    if (from.activity->kind == ACTIVITY_HOST)
        return !(heard & USE_WRITES) || heard & (USE_SPINS | USE_SIGNALS);
    return heard & USE_SPINS && is_flag;
}

static bool note_if_signal_to(RaceSide from, RaceSide to) {
    if (!is_signal_to(from, to)) return false;
    if (from.activity->function) note_talk(from.activity->function, to.activity);
    if (to.activity->function) note_talk(from.activity, to.activity->function);
    note_talk(from.activity->kind == ACTIVITY_HOST ? NULL : from.activity,
              to.activity->kind == ACTIVITY_HOST ? NULL : to.activity);
    return true;
}

bool talks_note_if_signal(RaceSide a, RaceSide b) {
    bool forth = note_if_signal_to(a, b), back = note_if_signal_to(b, a);
    return forth || back;
}

// ---- Following them ----

static Activity host_at(uint64_t number) {
    return (Activity){.kind = ACTIVITY_HOST, .number = number, .retired_at = number};
}

static bool precedes_speaker(const Activity *activity, const Talk *talk) {
    if (talk->speaker) return activity_precedes(activity, talk->speaker);
    return activity->retired_at < talk->listener->ended_at;
}

static bool talks_lead(const Activity *from, const Activity *to) {
    // Each talk is taken once, and adds its listener to those that `from` is known to precede.
    const Activity *reached[MOST_FOLLOWED + 1] = {from};
    bool taken[MOST_FOLLOWED] = {0};
    static Activity hosts[MOST_FOLLOWED];
    for (size_t next = 0, count = 1; next < count; next++) {
        for (size_t i = 0; i < arrlenu(talks); i++) {
            if (taken[i] || !precedes_speaker(reached[next], &talks[i])) continue;
            taken[i] = true;
            if (!talks[i].listener) hosts[i] = host_at(talks[i].speaker->number);
            reached[count] = talks[i].listener ?: &hosts[i];
            if (activity_precedes(reached[count++], to)) return true;
        }
    }
    return false;
}

bool talks_order(const Activity *a, const Activity *b) {
    return arrlen(talks) > MOST_FOLLOWED || talks_lead(a, b) || talks_lead(b, a);
}

void talks_forget_before(uint64_t now) {
    if (talks_kept > MOST_FOLLOWED && arrlenu(talks) < talks_kept + talks_kept / 8 &&
        (arrlast(talks).listener ?: arrlast(talks).speaker)->retired_at >= now)
        return;
    talks_kept = 0;
    arreach(talk, talks) {
        if ((talk->speaker && talk->speaker->retired_at >= now) ||
            (talk->listener && talk->listener->retired_at >= now)) {
            talks[talks_kept++] = *talk;
            continue;
        }
        activity_release(talk->speaker);
        activity_release(talk->listener);
    }
    if (talks) arrsetlen(talks, talks_kept);
}
