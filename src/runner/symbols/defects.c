// Places in the source the bugs that the software device saw.
#include "runner/symbols/defects.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    struct CallKey {
        uint32_t pid, correlation;
    } key;
    const CallSite *value;
} SiteEntry;

static const CallSite *call_site_of(SiteEntry **sites, uint32_t pid, uint32_t correlation) {
    struct CallKey key = {pid, correlation};
    return hmget(*sites, key);
}

// " at app.cu:12", or without debug information " in main()".
static void print_site(FILE *stream, const Profile *profile, const CallSite *site) {
    if (site && site->file)
        fprintf(stream, " at %s:%u", basename(profile_string(profile, site->file)), site->line);
    else if (site)
        fprintf(stream, " in %s()", profile_string(profile, site->function));
}

static Text fill_in_call_marks(Profile *profile, SiteEntry **sites, const Defect *defect) {
    char *filled = NULL, *rest = (char *)profile_string(profile, defect->text);
    size_t length = 0;
    FILE *stream = open_memstream(&filled, &length);
    if (!stream) return defect->text;
    for (char *mark; (mark = strstr(rest, DEFECT_CALL_MARK));) {
        fwrite(rest, 1, (size_t)(mark - rest), stream);
        uint32_t correlation = (uint32_t)strtoul(mark + strlen(DEFECT_CALL_MARK), &rest, 10);
        print_site(stream, profile, call_site_of(sites, defect->pid, correlation));
    }
    fputs(rest, stream);
    const CallSite *own = call_site_of(sites, defect->pid, defect->correlation);
    if (own && !own->file) fprintf(stream, " (in %s())", profile_string(profile, own->function));
    fclose(stream);
    Text text = profile_text(profile, filled, length);
    free(filled);
    return text;
}

void defects_resolve(Profile *profile) {
    if (!arrlen(profile->defects)) return;
    SiteEntry *sites = NULL;
    arreach(site, profile->call_sites) {
        hmput(sites, ((struct CallKey){site->pid, site->correlation}), site);
    }
    struct {
        struct DefectPlace {
            uint64_t address;
            Text kind, kernel, file;
            uint32_t line;
        } key;
        ptrdiff_t value;
    } *places = NULL;
    Defect *merged = NULL;
    arreach(defect, profile->defects) {
        const CallSite *site = call_site_of(&sites, defect->pid, defect->correlation);
        if (site) defect->file = site->file, defect->line = site->line;
        struct DefectPlace place = {site && !site->file ? site->address : 0, defect->kind,
                                    defect->kernel, defect->file, defect->line};
        if (hmgeti(places, place) >= 0) {
            merged[hmget(places, place)].count += defect->count;
            continue;
        }
        hmput(places, place, arrlen(merged));
        defect->text = fill_in_call_marks(profile, &sites, defect);
        defect->correlation = 0;
        arrput(merged, *defect);
    }
    arrfree(profile->defects);
    profile->defects = merged;
    hmfree(places);
    hmfree(sites);
}
