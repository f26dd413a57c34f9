// Writes a race between streams, or with the host, as a Defect.
#include "device/races/race_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/phrase.h"
#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/watch/defects.h"
#include "record/script_files.h"
#include "record/spool.h"

static struct { uint64_t key; } * reported; // a set: see key_of_race

static SoftPlace users_place(RaceSide side) {
    SoftPlace place = side.touch->place;
    return place.file && !script_file_is_packages(place.file) ? place : (SoftPlace){0};
}

// A kernel's source line; or else, and for all other work, the site of its call.
static uint64_t key_of_side(RaceSide side) {
    SoftPlace place = users_place(side);
    uint64_t words[] = {(uintptr_t)place.file, place.line, place.file ? 0 : side.activity->site};
    return hash_bytes(HASH_START, words, sizeof words);
}

static uint64_t key_of_race(RaceSide a, RaceSide b) {
    uint64_t one = key_of_side(a), other = key_of_side(b);
    uint64_t keys[] = {one < other ? one : other, one < other ? other : one};
    return hash_bytes(HASH_START, keys, sizeof keys);
}

bool race_is_reported(RaceSide earlier, RaceSide later) {
    return hmgeti(reported, key_of_race(earlier, later)) >= 0;
}

// ---- Parts of a sentence ----

// " at app.cu:12".
static Phrase words_for_site(uint32_t site) {
    return site ? phrase_printf(DEFECT_CALL_MARK "%" PRIu32, site) : (Phrase){""};
}

Phrase race_words_for_line(SoftPlace place) {
    return place.file ? phrase_printf(" at %s:%u", basename(place.file), place.line) : (Phrase){""};
}

Phrase race_words_for_kernel(const char *symbol) {
    static const char ANONYMOUS[] = "(anonymous namespace)::";
    char *name = text_demangle(symbol), *start = name;
    if (text_starts_with(start, "void ")) start += strlen("void ");
    for (char *found; (found = strstr(start, ANONYMOUS)) && found <= start + strcspn(start, "<(");)
        start = found + strlen(ANONYMOUS);
    Phrase made = phrase_printf("%.*s()", (int)strcspn(start, "<("), start);
    free(name);
    return made;
}

// "scale()", "the copy".
static Phrase words_for_work(const Activity *work) {
    static const char *const nouns[] = {[ACTIVITY_COPY] = "copy",
                                        [ACTIVITY_FILL] = "memset",
                                        [ACTIVITY_ALLOCATION] = "allocation",
                                        [ACTIVITY_FREE] = "free",
                                        [ACTIVITY_FUNCTION] = "host function"};
    return work->kind == ACTIVITY_KERNEL ? race_words_for_kernel(work->name)
                                         : phrase_printf("the %s", nouns[work->kind]);
}

static Phrase words_for_stream(StreamLabel stream) {
    Phrase device =
        platform.device_count > 1 ? phrase_printf(" of device %d", stream.device) : (Phrase){""};
    if (stream.kind == STREAM_DEFAULT) return phrase_printf("the default stream%s", device.text);
    return phrase_printf("stream %" PRIu32 "%s", stream.id, device.text);
}

static Phrase words_for_streams_origin(StreamLabel stream) {
    if (stream.kind == STREAM_DEFAULT) return (Phrase){""};
    if (!stream.site) return (Phrase){", a thread's own default stream"};
    return phrase_printf(", created%s", words_for_site(stream.site).text);
}

// "scale() (launched at app.cu:30 in stream 8, created at app.cu:20)".
static Phrase words_for_queued_work(const Activity *work) {
    Phrase name = words_for_work(work), site = words_for_site(work->site);
    Phrase stream = words_for_stream(work->stream), origin = words_for_streams_origin(work->stream);
    if (work->graph_launch)
        return phrase_printf("%s (a node made%s, of the graph launched%s in %s)", name.text,
                             site.text, words_for_site(work->graph_site).text, stream.text);
    return phrase_printf("%s (%s%s in %s%s)", name.text,
                         work->kind == ACTIVITY_KERNEL ? "launched" : work->name, site.text,
                         stream.text, origin.text);
}

static Phrase words_for_doer(const Activity *activity) {
    if (activity->kind != ACTIVITY_HOST) return words_for_queued_work(activity);
    if (activity->function) return words_for_queued_work(activity->function);
    return phrase_printf("%s thread of the host",
                         activity->is_main_thread ? "the main" : "another");
}

const char *race_verb_of_side(RaceSide side) {
    unsigned mode = side.touch->use % USE_MODES;
    if (side.activity->kind == ACTIVITY_ALLOCATION) return "allocates";
    if (side.activity->kind == ACTIVITY_FREE) return "frees";
    if (mode == (USE_WRITES | USE_STRONG) && !(side.touch->use & USE_SIGNALS))
        return "atomically updates";
    return mode & USE_WRITES ? "writes" : "reads";
}

// ---- The cause, and the cure ----

static bool are_nodes_of_one_launch(const Activity *a, const Activity *b) {
    return a->graph_launch && a->graph_launch == b->graph_launch;
}

static const char *why_unordered(const Activity *earlier, const Activity *later) {
    if (later->kind == ACTIVITY_HOST) return "the host has not waited for that";
    if (are_nodes_of_one_launch(earlier, later))
        return "no path of edges leads from one to the other";
    if (earlier->stream.device != later->stream.device)
        return "nothing orders the work of two devices";
    if (earlier->stream.kind == STREAM_DEFAULT || later->stream.kind == STREAM_DEFAULT)
        return "nothing orders the two: the default stream and a non-blocking one do not wait for "
               "each other";
    return "nothing orders the two";
}

static Phrase words_for_fix(const Activity *earlier, const Activity *later) {
    if (later->number < earlier->number) return words_for_fix(later, earlier);
    Phrase first = words_for_work(earlier), first_stream = words_for_stream(earlier->stream);
    if (later->kind == ACTIVITY_HOST && earlier->stream.kind == STREAM_DEFAULT)
        return phrase_printf("wait for %s first, with cudaDeviceSynchronize, or with "
                             "cudaEventSynchronize on an event recorded after it.",
                             first.text);
    if (later->kind == ACTIVITY_HOST)
        return phrase_printf("wait for %s first, with cudaStreamSynchronize on %s, or with "
                             "cudaEventSynchronize on an event recorded after it.",
                             first.text, first_stream.text);
    Phrase second = words_for_work(later);
    if (are_nodes_of_one_launch(earlier, later))
        return phrase_printf(
            "add an edge from the node of %s to that of %s; in a capture, record an "
            "event after the one and call cudaStreamWaitEvent before the other.",
            first.text, second.text);
    return phrase_printf("record an event in %s after %s, and make %s wait for it with "
                         "cudaStreamWaitEvent before %s.",
                         first_stream.text, first.text, words_for_stream(later->stream).text,
                         second.text);
}

void race_report(RaceSide earlier, RaceSide later, const RaceRegion *region, uint64_t address) {
    if (race_is_reported(earlier, later)) return;
    hmputs(reported, (__typeof__(*reported)){key_of_race(earlier, later)});
    const Activity *first = earlier.activity, *second = later.activity->function ?: later.activity;
    SoftPlace here = users_place(later), there = users_place(earlier);
    Phrase other_line = race_words_for_line(there);
    // A sentence's first letter is made a capital, which a kernel's name must not get.
    char *text = xasprintf("%s%s %s offset %s of %s, which %s %s%s, and %s",
                           later.activity->kind == ACTIVITY_KERNEL ? "the kernel " : "",
                           words_for_doer(later.activity).text, race_verb_of_side(later),
                           units_count(address - region->address).text, region->name,
                           words_for_doer(first).text, race_verb_of_side(earlier), other_line.text,
                           why_unordered(first, second));
    defect_write((Defect){.count = 1,
                          .kernel = second->kind == ACTIVITY_KERNEL ? spool_text(second->name) : 0,
                          .file = spool_text(here.file),
                          .line = here.file ? here.line : 0,
                          .correlation = later.activity->site,
                          .fix = spool_text(words_for_fix(first, second).text),
                          .other_file = spool_text(there.file),
                          .other_line = there.file ? there.line : 0,
                          .other_correlation = earlier.activity->site},
                 later.activity->kind == ACTIVITY_HOST ? "host-race" : "stream-race", text);
    free(text);
}
