// Compares where two profiles' times come from, and their cards.
#include "findings/footing.h"

#include <string.h>

#include "profile/source.h"

// "" if it is not known.
static const char *card_name_of(const Profile *profile) {
    Text name = profile->cards     ? profile->cards->name
                : profile->devices ? profile->devices->name
                                   : 0;
    return profile_string(profile, name);
}

// Of those that both have; NULL if there is none.
static const char *changed_constant(const Profile *before, const Profile *after) {
    arreach(old, before->card_constants) {
        if (old->pid != before->card_constants->pid) break;
        Text name = profile_find_text(after, profile_string(before, old->name));
        arreach(now, after->card_constants) {
            if (now->name == name && now->value != old->value) return profile_string(after, name);
        }
    }
    return NULL;
}

static bool have_same_source(Source before, Source after, Error *why) {
    if (before == after) return true;
    if (before != SOURCE_ABSENT && after != SOURCE_ABSENT)
        return error_set(why, "BEFORE's times are %s, and AFTER's %s", source_name(before),
                         source_name(after));
    return error_set(why,
                     "%s is older than the time model, so it has no times and counts PTX "
                     "instructions; make that profile again",
                     before == SOURCE_ABSENT ? "BEFORE" : "AFTER");
}

Footing footing_of(const Profile *before, const Profile *after) {
    Footing footing = {0};
    Source times = profile_source(before, NUMBERS_TIMES).source;
    if (!have_same_source(times, profile_source(after, NUMBERS_TIMES).source, &footing.caveat))
        return footing;
    const char *old = card_name_of(before), *now = card_name_of(after), *constant;
    bool modelled = times == SOURCE_ESTIMATED;
    if (*old && *now && strcmp(old, now) != 0)
        error_set(&footing.caveat, "the profiles %s different cards, %.100s and %.100s",
                  modelled ? "model" : "are of", old, now);
    else if ((constant = changed_constant(before, after)))
        error_set(&footing.caveat,
                  "the profiles model %.100s with different constants, such as %.60s", old,
                  constant);
    footing.is_equal = !modelled || !*footing.caveat.message;
    footing.counts_differ =
        before->samples && after->samples &&
        profile_counts_are_captured(before) != profile_counts_are_captured(after);
    return footing;
}
