// Groups kernels by why they were not run.
#include "runner/passes/unanalysed.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "record/capture.h"

enum { MOST_NAMES = 8 };

static bool have_same_reason(const UnanalysedKernel *a, const UnanalysedKernel *b) {
    return a->in_library == b->in_library && !strcmp(a->why.message, b->why.message);
}

// The caller frees the text.
static char *names_with_reason_of(const Profile *profile, const UnanalysedKernel *kernels,
                                  const UnanalysedKernel *first, size_t *count) {
    const char **names = NULL;
    arreach(kernel, kernels) {
        const char *name = profile_kernel_short_name(profile, kernel->kernel);
        bool is_new = have_same_reason(kernel, first);
        arreach(earlier, names) is_new = is_new && strcmp(*earlier, name) != 0;
        if (is_new) arrput(names, name);
    }
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    *count = arrlenu(names);
    for (size_t i = 0; i < *count && i < MOST_NAMES; i++)
        fprintf(out, "%s%s()", i ? ", " : "", names[i]);
    if (*count > MOST_NAMES) fprintf(out, " and %zu more", *count - MOST_NAMES);
    fclose(out);
    arrfree(names);
    return text;
}

void unanalysed_tell(Profile *profile, const char *heading, const UnanalysedKernel *kernels) {
    arreach(kernel, kernels) {
        const UnanalysedKernel *first = kernels;
        while (!have_same_reason(first, kernel)) first++;
        if (first != kernel) continue;
        size_t count;
        char *names = names_with_reason_of(profile, kernels, first, &count);
        bool can_get_ptx = !first->in_library && !strcmp(first->why.message, CAPTURE_NO_PTX);
        profile_notice(profile, NOTICE_WARNING, "%s: %s%s %s.%s", heading, names,
                       count > 1 ? ". For each," : ", since", first->why.message,
                       can_get_ptx ? " Code of your own has PTX if it is built with -lineinfo."
                                   : "");
        free(names);
    }
}
