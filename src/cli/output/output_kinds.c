// How each of warpsight's outputs begins and ends.
#include "cli/output/output_kinds.h"

#include <regex.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "gpu/card_file.h"

enum { SAMPLE_BYTES = 8192 };

#define GAP "[[:space:]]*"
#define KEY(name) GAP "\"" name "\":" GAP
#define JSON(first_key) "^\\{" KEY("schema") "[0-9]+," KEY(first_key)
#define TEXT "\"([^\"\\]|\\\\.)*\","
#define SARIF(tool)                             \
    "^\\{" KEY("\\$schema") TEXT KEY("version") \
        TEXT KEY("runs") "\\[" GAP              \
                         "\\{" KEY("tool") "\\{" KEY("driver") "\\{" KEY("name") "\"" tool "\""
// The first line of a log is a message under either name, a heading, or a defect.
#define LOG_LEAD "^(warpsight:|==[0-9]+==|========) "
#define LOG_LINE                                                                             \
    "([Ww]arning: |[Ee]rror: |NVPROF is profiling |Profiling (application|result)[:,]|"      \
    "Using the software device|Building .* with nvcc|Execution timeout|Waiting for process|" \
    "Generated result file|Some kernel\\(s\\)|--deep: |--gpu: |Modelled card: )"
#define DEFECT_LINE "^\n *(1\\.|Note:) [a-z-]+.*\n(warpsight:|==[0-9]+==|========) "

// Extended regular expressions, for the first and the last bytes of a file.
static const struct {
    const char *kind, *beginning, *end;
} signatures[] = {
    {OUTPUT_LOG, LOG_LEAD LOG_LINE "|" DEFECT_LINE, ""},
    {"json", JSON("version") TEXT KEY("backend"), ""},
    {"html", "^<!DOCTYPE html>\n<!-- A warpsight report\\.", ""},
    {"perfetto", "^\\{" KEY("traceEvents"), KEY("events_left_out") "[0-9]+\\}\\}\n$"},
    {"check", JSON("backend") TEXT KEY("partial"), ""},
    {"sarif", SARIF("warpsight"), ""},
    {OUTPUT_CHECK_SARIF, SARIF("warpsight check"), ""},
    {"diff", JSON("before") "\\{" KEY("file") TEXT KEY("backend"), ""},
    {"bench", JSON("(device|error)") ".*" KEY("figures"), ""},
    {"card", "^" CARD_FILE_HEADING, ""},
    {"doctor", JSON("gpu_usable"), ""},
    {"info", JSON("driver_version") ".*" KEY("toolkit_version"), ""},
    {"inspect", JSON("file") TEXT KEY("format") TEXT KEY("embedded"), ""},
    {"topo", JSON("numa_nodes"), ""},
    {"watch", JSON("time") TEXT KEY("gpu") "[0-9]+," KEY("name"), ""},
};

static bool bytes_match_pattern(const char *pattern, const uint8_t *bytes, size_t size) {
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0) abort();
    char *text = strndup((const char *)bytes, size);
    bool found = text && regexec(&expression, text, 0, NULL, 0) == 0;
    free(text);
    regfree(&expression);
    return found;
}

static bool file_matches_signature(const char *path, const char *beginning, const char *end) {
    Bytes file;
    Error ignored;
    if (!file_map(path, &file, &ignored)) return false;
    size_t size = file.size < SAMPLE_BYTES ? file.size : SAMPLE_BYTES;
    bool found = bytes_match_pattern(beginning, file.data, size) &&
                 bytes_match_pattern(end, file.data + file.size - size, size);
    file_unmap(&file);
    return found;
}

bool output_is_of_kind(const char *path, const char *kind) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (strcmp(signatures[i].kind, kind) == 0)
            return file_matches_signature(path, signatures[i].beginning, signatures[i].end);
    return false;
}

bool output_is_report(const char *path) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (strcmp(signatures[i].kind, OUTPUT_LOG) != 0 &&
            file_matches_signature(path, signatures[i].beginning, signatures[i].end))
            return true;
    // The log of one run reads as nvprof's does, but not that of a job.
    return file_matches_signature(path, "(^|\n)======== Profiling result, summed over [0-9]+ ranks",
                                  "");
}
