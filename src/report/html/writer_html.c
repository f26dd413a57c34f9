// --html: the page of html/page, holding the JSON report and what only the page shows.
#include <string.h>

#include "profile/source.h"
#include "report/html/html.h"

__asm__(".pushsection .rodata\n"
        "html_page: .incbin \"" HTML_PAGE_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char html_page[] __attribute__((visibility("hidden")));

// One for each of the report's findings: its place on the timeline, or null.
static void write_moments(const Findings *findings, Time origin, JsonWriter *json) {
    json_begin_array(json, "moments");
    arreach(finding, findings->list) {
        if (!is_known(finding->start)) {
            json_null(json, NULL);
            continue;
        }
        json_begin_object(json, NULL);
        json_integer(json, "pid", finding->pid);
        json_integer(json, "start", finding->start - origin);
        json_integer(json, "end",
                     (finding->end > finding->start ? finding->end : finding->start) - origin);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_defects(const Profile *profile, JsonWriter *json) {
    json_begin_array(json, "defects");
    arreach(defect, profile->defects) {
        json_begin_object(json, NULL);
        json_string(json, "rule", profile_string(profile, defect->kind));
        json_string(json, "evidence", profile_string(profile, defect->text));
        json_string(json, "fix", defect->fix ? profile_string(profile, defect->fix) : NULL);
        json_integer(json, "count", defect->count);
        json_bool(json, "note", defect->is_note);
        html_write_place(profile, defect->kernel, profile_string(profile, defect->file),
                         defect->line, json);
        json_end_object(json);
    }
    json_end_array(json);
}

// Pairs of a kernel's whole name and its short one.
static void write_short_names(const Profile *profile, JsonWriter *json) {
    json_begin_array(json, "short_names");
    Total *totals = profile_totals(profile, TOTAL_KERNEL, ALL_PROCESSES);
    arreach(total, totals) {
        json_begin_array(json, NULL);
        json_string(json, NULL, profile_kernel_name(profile, total->name));
        json_string(json, NULL, profile_kernel_short_name(profile, total->name));
        json_end_array(json);
    }
    arrfree(totals);
    json_end_array(json);
}

static void write_definitions(bool events, JsonWriter *json) {
    size_t count;
    const Metric *table = metric_table(events, &count);
    for (const Metric *metric = table; metric < table + count; metric++) {
        if (events && metric_named(metric->name, false)) continue;
        json_begin_object(json, NULL);
        json_string(json, "name", metric->name);
        json_string(json, "description", events ? metric->meaning : metric->description);
        json_string(json, "unit",
                    metric->unit == UNIT_PERCENT      ? "percent"
                    : metric->unit == UNIT_THROUGHPUT ? "rate"
                                                      : "number");
        json_end_object(json);
    }
}

static void write_extras(const Report *report, FILE *stream) {
    JsonWriter *json = json_open(stream, JSON_IN_HTML);
    json_begin_object(json, NULL);
    write_moments(report->findings, html_write_timeline(report, json), json);
    json_string(json, "provenance", profile_source_phrase(report->profile));
    write_defects(report->profile, json);
    write_short_names(report->profile, json);
    json_begin_array(json, "definitions");
    write_definitions(false, json);
    write_definitions(true, json);
    json_end_array(json);
    html_write_source(report, json);
    json_end_object(json);
    json_close(json);
}

// Copies the page up to a mark, and returns what follows the mark.
static const char *copy_up_to(const char *page, const char *mark, FILE *stream) {
    const char *found = strstr(page, mark);
    fwrite(page, 1, (size_t)(found - page), stream);
    return found + strlen(mark);
}

static void write_page(const Report *report, FILE *stream) {
    const char *rest = copy_up_to(html_page, "\"the report\"", stream);
    json_report_write(report, stream, JSON_IN_HTML);
    rest = copy_up_to(rest, "\"the extras\"", stream);
    write_extras(report, stream);
    fputs(rest, stream);
}

const Writer writer_html = {.name = "html",
                            .help = "one self-contained page, with a timeline and the source",
                            .write = write_page};
