// --sarif: a profiling run's defects and findings, for code scanning.
#include "base/units.h"
#include "report/report.h"
#include "report/sarif/sarif.h"

static void add_finding_result(SarifLog *log, const Finding *finding) {
    const char *saving = finding->saving > 0 && !finding->is_note
                             ? arena_printf(&log->arena, " That saves about %s.",
                                            units_time((double)finding->saving).text)
                             : "";
    SarifResult result = {.rule = finding->rule,
                          .meaning = findings_rule_meaning(finding->rule),
                          .level = finding->is_note ? "note" : "warning",
                          .message = arena_printf(&log->arena, "%s. %s Fix: %s%s", finding->title,
                                                  finding->evidence, finding->fix, saving),
                          .kernel = finding->kernel,
                          .place = {finding->file, finding->line}};
    arrput(log->results, result);
}

static void write_sarif_report(const Report *report, FILE *stream) {
    SarifLog log = {report->profile, "warpsight", report->subject, .gap = report->gap};
    sarif_add_defects(&log);
    arreach(finding, report->findings->list) add_finding_result(&log, finding);
    arreach(unchecked, report->findings->unchecked) {
        arrput(log.remarks,
               arena_printf(&log.arena, "Not checked: %s. %s", unchecked->rule, unchecked->remedy));
    }
    sarif_write(&log, stream);
}

const Writer writer_sarif = {.name = "sarif",
                             .help = "write the findings and defects as SARIF, for code scanning",
                             .write = write_sarif_report};
