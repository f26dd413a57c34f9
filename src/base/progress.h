// How long work tells its caller how far it is. Only the CLI shows it.
#pragma once

typedef struct Progress {
    // Cheap enough to call every few thousand items. `fraction` runs from 0 to 1, or is unknown.
    void (*update)(struct Progress *progress, const char *what, double fraction);
} Progress;

// `progress` may be NULL.
static inline void progress_update(Progress *progress, const char *what, double fraction) {
    if (progress) progress->update(progress, what, fraction);
}
