// Names the processes, contexts and streams of a run.
#include "cli/commands/profile/naming.h"

#include "base/memory.h"
#include "cli/output/pattern.h"

static Text expand_name_pattern(Profile *profile, const char *pattern, uint32_t pid, uint32_t id) {
    char *name = pattern_expand(pattern, pid, id);
    Text text = profile_text_of(profile, name);
    free(name);
    return text;
}

// A name that the program gave through NVTX stands.
static void label_unless_named(Profile *profile, const char *pattern, uint32_t pid, LabelKind kind,
                               uint32_t id) {
    if (pattern && !profile_label(profile, pid, kind, id))
        profile_put(profile,
                    &(Label){pid, kind, id, expand_name_pattern(profile, pattern, pid, id)});
}

void naming_apply(const Options *options, Profile *profile) {
    arreach(process, options->process_name ? profile->processes : NULL) {
        process->command = expand_name_pattern(profile, options->process_name, process->pid, 0);
    }
    arreach(stream, profile->streams) {
        label_unless_named(profile, options->context_name, stream->pid, LABEL_CONTEXT,
                           stream->context);
        label_unless_named(profile, options->stream_name, stream->pid, LABEL_STREAM, stream->id);
    }
}
