// The page's source listings, and the warps' accesses that it draws.
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "metrics/lines.h"
#include "report/html/html.h"
#include "report/json/stalls.h"

enum { CONTEXT_LINES = 3, LONGEST_LINE = 400 };

// Something to show at a line. Host code has no kernel.
typedef struct {
    Text kernel;
    const char *file;
    uint32_t line;
    const SourceLine *counted; // NULL for a finding
} Mention;

static int compare_listings(const Mention *a, const Mention *b) {
    return a->kernel != b->kernel ? COMPARE(a->kernel, b->kernel) : strcmp(a->file, b->file);
}

static int compare_mentions(const void *left, const void *right) {
    const Mention *a = left, *b = right;
    int listing = compare_listings(a, b);
    return listing ? listing : COMPARE(a->line, b->line);
}

static Mention *mentions_of(const Report *report, const SourceLine *lines) {
    const Profile *profile = report->profile;
    Mention *mentions = NULL;
    arreach(line, lines) {
        Mention mention = {line->kernel, profile_string(profile, line->file), line->line, line};
        if (line->file && line->line) arrput(mentions, mention);
    }
    arreach(finding, report->findings->list) {
        Mention mention = {finding->kernel, finding->file, finding->line, NULL};
        if (finding->file && finding->line) arrput(mentions, mention);
    }
    arreach(defect, profile->defects) {
        Mention mention = {defect->kernel, profile_string(profile, defect->file), defect->line,
                           NULL};
        if (defect->file && defect->line) arrput(mentions, mention);
    }
    arrsort(mentions, compare_mentions);
    return mentions;
}

// A profile from elsewhere may name any file, and a page is made to be passed on.
static bool is_source_file(const char *path) {
    static const char *const endings[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                          ".h",  ".hh",  ".hpp", ".hxx", ".inl", ".inc",
                                          ".py", ".cuf", ".f90", ".F90"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i])) return true;
    return false;
}

// Reads a file forwards.
typedef struct {
    Bytes file;
    size_t offset;
    uint64_t line; // the one that starts at `offset`
} SourceCursor;

// The text of a line at or after the cursor, which the caller frees; NULL if the file lacks it.
static char *read_source_line(SourceCursor *cursor, uint64_t line) {
    while (cursor->offset < cursor->file.size) {
        const char *text = (const char *)cursor->file.data + cursor->offset;
        const char *end = memchr(text, '\n', cursor->file.size - cursor->offset);
        size_t length = end ? (size_t)(end - text) : cursor->file.size - cursor->offset;
        cursor->offset += length + 1;
        if (cursor->line++ != line) continue;
        char shown[LONGEST_LINE + 4];
        size_t used = 0, start = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        for (size_t i = start; i < length && used < LONGEST_LINE; i++) {
            if (text[i] != '\r') shown[used++] = text[i] == '\t' ? ' ' : text[i];
            while (text[i] == '\t' && used % 4) shown[used++] = ' ';
        }
        return text_clean(shown, used);
    }
    return NULL;
}

// The counts of one line, for one launch, under their ids in counts.h less "COUNT_".
static void write_line_counts(const SourceLine *line, JsonWriter *json) {
#define COUNT_KEY(id, name) #id,
    static const char *const keys[] = {COUNT_TABLE(COUNT_KEY)};
    if (line->is_sampled) {
        json_number(json, "TIME_PERCENT", line->time_percent);
        json_put_stalls(json, stalls_of_line(line));
    }
    if (!(line->launches > 0)) return;
    for (Count id = 0; id < COUNT_KINDS; id++)
        if (line->source == SOURCE_MEASURED ? is_known(line->counts[id]) : line->counts[id] > 0)
            json_number(json, keys[id] + strlen("COUNT_"), line->counts[id] / line->launches);
    if (!is_known(line->estimates[LINE_TIME])) return;
    json_number(json, "TIME", line->estimates[LINE_TIME] / line->launches);
    json_number(json, "TIME_PERCENT", line->time_percent);
    json_number(json, "HOST_SECTORS", line->estimates[LINE_HOST_SECTORS] / line->launches);
}

static void write_listing_lines(const Mention *next, const Mention *end, JsonWriter *json) {
    SourceCursor cursor = {.line = 1};
    Error unreadable;
    if (!is_source_file(next->file) || !file_map(next->file, &cursor.file, &unreadable))
        cursor.file = (Bytes){0};
    json_begin_array(json, "lines");
    for (uint64_t line = 1, until = 0; next < end || line <= until; line++) {
        if (line > until && line + CONTEXT_LINES < next->line) line = next->line - CONTEXT_LINES;
        const Mention *here = next;
        while (next < end && next->line == line) next++;
        if (next > here) until = line + CONTEXT_LINES;
        char *text = read_source_line(&cursor, line);
        if (!text && next == here) continue;
        json_begin_object(json, NULL);
        json_integer(json, "number", (int64_t)line);
        json_string(json, "text", text);
        json_begin_object(json, "counts");
        for (; here < next; here++)
            if (here->counted) write_line_counts(here->counted, json);
        json_end_object(json);
        json_end_object(json);
        free(text);
    }
    json_end_array(json);
    if (cursor.file.size) file_unmap(&cursor.file);
}

void html_write_place(const Profile *profile, Text kernel, const char *file, uint32_t line,
                      JsonWriter *json) {
    json_string(json, "kernel", kernel ? profile_kernel_name(profile, kernel) : NULL);
    json_string(json, "file", *file ? file : NULL);
    json_amount(json, "line", unknown_if_0(line));
}

static void write_access(const Profile *profile, const Access *access, JsonWriter *json) {
    json_begin_object(json, NULL);
    html_write_place(profile, access->kernel, profile_string(profile, access->file), access->line,
                     json);
    json_bool(json, "shared", access->space == SPACE_SHARED);
    json_bool(json, "store", access->store);
    json_integer(json, "bytes", access->bytes);
    json_begin_array(json, "addresses");
    for (unsigned lane = 0; lane < COUNT_OF(access->addresses); lane++)
        json_amount(json, NULL,
                    access->mask >> lane & 1 ? (int64_t)access->addresses[lane] : UNKNOWN(int64_t));
    json_end_array(json);
    json_end_object(json);
}

void html_write_source(const Report *report, JsonWriter *json) {
    const Profile *profile = report->profile;
    SourceLine *lines = source_lines_of(profile, ALL_PROCESSES);
    Mention *mentions = mentions_of(report, lines);
    json_begin_array(json, "listings");
    for (size_t first = 0, end = 0; first < arrlenu(mentions); first = end) {
        while (end < arrlenu(mentions) && compare_listings(&mentions[first], &mentions[end]) == 0)
            end++;
        json_begin_object(json, NULL);
        html_write_place(profile, mentions[first].kernel, mentions[first].file, 0, json);
        write_listing_lines(mentions + first, mentions + end, json);
        json_end_object(json);
    }
    json_end_array(json);
    arrfree(mentions);
    arrfree(lines);

    json_begin_array(json, "accesses");
    arreach(access, profile->accesses) write_access(profile, access, json);
    json_end_array(json);
}
