// How the runner tells its caller what is happening. It prints nothing itself.
#pragma once

#include "base/progress.h"
#include "profile/profile.h"

typedef enum {
    NEWS_STEP,      // what takes the time now
    NEWS_NO_GPU,    // why the software device stands in
    NEWS_PROCESS,   // a process has started CUDA; the text is its command line
    NEWS_TIMEOUT,   // the program is being stopped
    NEWS_TOOL_TEXT, // whole lines from nvcc, as it wrote them
} NewsKind;

typedef struct {
    const char *kernel;
    uint64_t blocks, blocks_ended;
    int64_t elapsed_ns;
    unsigned others; // long launches that began later, and are running too
} LongLaunch;

typedef struct {
    // `pid` is the process that it concerns, or 0. The text is a sentence, unless the kind says
    // not.
    void (*on_news)(NewsKind kind, uint32_t pid, const char *text);
    // For each of the profile's notices, other than notes, as it comes.
    void (*on_notice)(const Profile *profile, const Notice *notice);
    // For each file that a program is built from.
    void (*on_input)(const char *path);
    // Around each run of the program. The first may give NULL.
    Progress *(*begin_progress)(void);
    void (*end_progress)(void);

    // These three may be NULL. Many times a second while a launch of the software device has taken
    // over two seconds, and then with NULL.
    void (*on_long_launch)(const LongLaunch *launch);
    // Once a .cu file is built, false keeps it from running.
    bool (*on_built)(void *context, Error *error);
    // Once the program has started; not for further runs of it.
    void (*on_start)(void *context);
    void *context;
} RunListener;

void listener_tell(const RunListener *listener, NewsKind kind, uint32_t pid, const char *format,
                   ...) PRINTF_LIKE(4);
// Passes on the profile's notices from `*told` on, and moves that past them.
void listener_tell_notices(const RunListener *listener, const Profile *profile, size_t *told);
