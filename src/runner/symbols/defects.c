// Places in the source the bugs that the software device saw.
#include "runner/symbols/defects.h"

#include <stdio.h>
#include <string.h>

#include "findings/driver_terms.h"
#include "findings/stack_terms.h"

// What is known of a call.
typedef struct {
    uint64_t key; // its pid and correlation
    const CallSite *site;
    Text name, kernel; // `kernel` if it launched just one
    uint32_t launches;
} KnownCall;

// Where one access is. It has no padding, so that places compare as bytes.
typedef struct {
    Text file;
    uint32_t line;
    // These stand in for a line that is not known.
    Text kernel, call;
    uint64_t address;
} DefectPlace;

typedef struct {
    struct DefectIdentity {
        DefectPlace places[2];
        Text kind;
        uint32_t is_note;
    } key;
    ptrdiff_t value; // its place among those that are kept
} KeptDefect;

static KnownCall *known_call(KnownCall **calls, uint32_t pid, uint32_t correlation) {
    return correlation ? hmgetp_null(*calls, pair_key(pid, correlation)) : NULL;
}

static void add_known_call(KnownCall **calls, uint32_t pid, uint32_t correlation) {
    if (correlation && !known_call(calls, pid, correlation))
        hmputs(*calls, ((KnownCall){.key = pair_key(pid, correlation)}));
}

// A map of the calls that have a site, or that a defect is at.
static KnownCall *index_known_calls(const Profile *profile) {
    KnownCall *calls = NULL, *found;
    arreach(site, profile->call_sites) {
        hmputs(calls, ((KnownCall){pair_key(site->pid, site->correlation), .site = site}));
    }
    arreach(defect, profile->defects) {
        add_known_call(&calls, defect->pid, defect->correlation);
        add_known_call(&calls, defect->pid, defect->other_correlation);
    }
    arreach(call, profile->calls) {
        if ((found = known_call(&calls, call->pid, call->correlation))) found->name = call->name;
    }
    arreach(kernel, profile->kernels) {
        if (!kernel->child && (found = known_call(&calls, kernel->pid, kernel->correlation)))
            found->kernel = found->launches++ ? 0 : kernel->name;
    }
    return calls;
}

// " at app.cu:12", or without debug information " in main()".
static void print_site(FILE *stream, const Profile *profile, const CallSite *site) {
    if (site && site->file)
        fprintf(stream, " at %s:%u", basename(profile_string(profile, site->file)), site->line);
    else if (site)
        fprintf(stream, " in %s()", profile_string(profile, site->function));
}

static Text fill_in_call_marks(Profile *profile, KnownCall **calls, const Defect *defect) {
    char *filled = NULL, *rest = (char *)profile_string(profile, defect->text);
    size_t length = 0;
    FILE *stream = open_memstream(&filled, &length);
    if (!stream) return defect->text;
    for (char *mark; (mark = strstr(rest, DEFECT_CALL_MARK));) {
        fwrite(rest, 1, (size_t)(mark - rest), stream);
        uint32_t correlation = (uint32_t)strtoul(mark + strlen(DEFECT_CALL_MARK), &rest, 10);
        const KnownCall *call = known_call(calls, defect->pid, correlation);
        print_site(stream, profile, call ? call->site : NULL);
    }
    fputs(rest, stream);
    const KnownCall *own = known_call(calls, defect->pid, defect->correlation);
    if (!defect->file && own && own->site)
        fprintf(stream, " (in %s())", profile_string(profile, own->site->function));
    fclose(stream);
    Text text = profile_text(profile, filled, length);
    free(filled);
    return text;
}

// A line in a kernel stands before that of the call that launched it.
static DefectPlace place_of_access(Text file, uint32_t line, Text kernel, const KnownCall *call) {
    if (file) return (DefectPlace){.file = file, .line = line};
    DefectPlace place = {.kernel = kernel || !call ? kernel : call->kernel};
    if (call && call->site && call->site->file)
        place.file = call->site->file, place.line = call->site->line;
    else if (call && call->site)
        place.address = call->site->address;
    else if (call)
        place.call = call->name;
    return place;
}

// Also gives the defect its lines.
static struct DefectIdentity place_and_identify(Defect *defect, KnownCall **calls) {
    DefectPlace own = place_of_access(defect->file, defect->line, defect->kernel,
                                      known_call(calls, defect->pid, defect->correlation));
    DefectPlace other = place_of_access(defect->other_file, defect->other_line, 0,
                                        known_call(calls, defect->pid, defect->other_correlation));
    // One line may be in several kernels, of which each has its own bounds and memory.
    if (!defect->other_file && !defect->other_correlation) own.kernel = defect->kernel;
    defect->file = own.file, defect->line = own.line;
    defect->other_file = other.file, defect->other_line = other.line;
    bool in_order = memcmp(&own, &other, sizeof own) <= 0;
    return (struct DefectIdentity){
        {in_order ? own : other, in_order ? other : own}, defect->kind, defect->is_note != 0};
}

// A line in a package's kernel gives way to that of the launch.
static void adapt_defect_to_script(Profile *profile, KnownCall **calls, Defect *defect) {
    const KnownCall *own = known_call(calls, defect->pid, defect->correlation),
                    *other = known_call(calls, defect->pid, defect->other_correlation);
    Stack stack = script_stack_of_site(profile, own ? own->site : NULL)
                      ?: script_stack_of_site(profile, other ? other->site : NULL);
    if (!stack) return;
    if (own && own->site && script_file_is_packages(profile_string(profile, defect->file)))
        defect->file = 0;
    if (script_file_is_packages(profile_string(profile, defect->other_file)))
        defect->other_file = defect->other_line = 0;
    Arena arena = {0};
    const char *kind = profile_string(profile, defect->kind);
    defect->text = profile_text_of(
        profile, stack_terms_apply(&arena, stack, NULL, profile_string(profile, defect->text)));
    if (defect->fix)
        defect->fix = profile_text_of(
            profile, stack_terms_apply(&arena, stack, kind, profile_string(profile, defect->fix)));
    arena_free(&arena);
}

static uint32_t text_in_driver_terms(Profile *profile, uint32_t text) {
    Arena arena = {0};
    if (text)
        text = profile_text_of(profile, driver_terms_apply(&arena, profile_string(profile, text)));
    arena_free(&arena);
    return text;
}

void defects_resolve(Profile *profile) {
    if (!arrlen(profile->defects)) return;
    KnownCall *calls = index_known_calls(profile);
    KeptDefect *kept = NULL;
    Defect *merged = NULL;
    bool only_driver = driver_terms_suit(profile);
    arreach(defect, profile->defects) {
        adapt_defect_to_script(profile, &calls, defect);
        if (only_driver) {
            defect->text = text_in_driver_terms(profile, defect->text);
            defect->fix = text_in_driver_terms(profile, defect->fix);
        }
        struct DefectIdentity identity = place_and_identify(defect, &calls);
        if (hmgeti(kept, identity) >= 0) {
            Defect *first = &merged[hmget(kept, identity)];
            first->count += defect->count;
            first->is_fatal |= defect->is_fatal;
            continue;
        }
        hmput(kept, identity, arrlen(merged));
        defect->text = fill_in_call_marks(profile, &calls, defect);
        defect->correlation = defect->other_correlation = 0;
        arrput(merged, *defect);
    }
    arrfree(profile->defects);
    profile->defects = merged;
    hmfree(kept);
    hmfree(calls);
}
