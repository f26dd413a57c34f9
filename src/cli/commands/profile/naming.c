// Names the processes, contexts and streams of a run.
#include "cli/commands/profile/naming.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/output/pattern.h"

static Text expanded(Profile *profile, const char *pattern, uint32_t pid, uint32_t id) {
    char *name = pattern_expand(pattern, pid, id);
    Text text = profile_text_of(profile, name);
    free(name);
    return text;
}

// A name that the program gave through NVTX stands.
static void label(Profile *profile, const char *pattern, uint32_t pid, LabelKind kind,
                  uint32_t id) {
    if (pattern && !profile_label(profile, pid, kind, id))
        profile_put(profile, &(Label){pid, kind, id, expanded(profile, pattern, pid, id)});
}

// A program that was built from a .cu file goes by that name, not by its place in the cache.
static void name_source(const Options *options, const char *program, Profile *profile) {
    arreach(process, program != options->program[0] ? profile->processes : NULL) {
        const char *command = profile_string(profile, process->command);
        if (!text_starts_with(command, program)) continue;
        char *named = xasprintf("%s%s", options->program[0], command + strlen(program));
        process->command = profile_text_of(profile, named);
        free(named);
    }
}

void naming_apply(const Options *options, const char *program, Profile *profile) {
    name_source(options, program, profile);
    arreach(process, options->process_name ? profile->processes : NULL) {
        process->command = expanded(profile, options->process_name, process->pid, 0);
    }
    arreach(stream, profile->streams) {
        label(profile, options->context_name, stream->pid, LABEL_CONTEXT, stream->context);
        label(profile, options->stream_name, stream->pid, LABEL_STREAM, stream->id);
    }
}
