// Which tables a process gets, and in what order.
#include "report/text/text.h"

#include "job/job.h"
#include "profile/source.h"
#include "report/text/cards.h"
#include "report/text/sheet.h"

// Whether a process did anything that the tables show.
static bool text_has_tables(const Profile *profile, uint32_t pid) {
    arreach(total, profile->totals) {
        if (total->pid == pid) return true;
    }
    arreach(sample, profile->samples) {
        if (sample->pid == pid) return true;
    }
    arreach(total, profile->metric_totals) {
        if (total->pid == pid) return true;
    }
    return false;
}

static bool has_counters(const Profile *profile) {
    return profile->samples || profile->metric_totals;
}

static bool has_times(const Sheet *sheet, TotalKind kind) {
    arreach(total, sheet->profile->totals) {
        if (total->pid == sheet->pid && total->kind == kind && is_known(total->time)) return true;
    }
    return false;
}

static void print_activity(const Sheet *sheet) {
    const TextStyle *style = sheet->style;
    if (style->gpu_trace || style->api_trace)
        print_trace(sheet, false);
    else if (style->gpu_summary || style->api_summary || style->summary_per_gpu)
        print_summary(sheet);
}

// As with nvprof, metrics take the place of the other tables, unless it was told to trace as well.
static void print_counted(const Sheet *sheet) {
    const TextStyle *style = sheet->style;
    bool wanted = profile_has_trait(sheet->profile, TRAIT_TRACE_BESIDE_COUNTERS);
    bool copies = wanted && has_times(sheet, TOTAL_COPY);
    if (style->gpu_trace && copies && sheet->profile->samples) return print_trace(sheet, true);
    print_requested(sheet);
    bool traced = copies || (wanted && has_times(sheet, TOTAL_CALL));
    if (style->api_trace ? !has_times(sheet, TOTAL_CALL) : style->gpu_trace || !traced) return;
    sheet_heading(sheet, "Trace result:");
    print_activity(sheet);
}

static void print_sheet(const Sheet *sheet, bool one_of_several) {
    const Profile *profile = sheet->profile;
    const TextStyle *style = sheet->style;
    const Process *process = profile_process(profile, sheet->pid);
    bool is_sum = sheet->report->job && sheet->report->job->profile == profile;
    if (process && process->command && (style->live || !style->nvprof || one_of_several))
        sheet_heading(sheet, "Profiling application: %s",
                      profile_string(profile, process->command));
    if (is_sum)
        sheet_heading(
            sheet, "Profiling result, summed over %td ranks:", arrlen(sheet->report->job->ranks));
    else
        sheet_heading(sheet, "Profiling result:");

    if (profile->requests && has_counters(profile)) {
        print_counted(sheet);
    } else if (profile->requests) { // counters were denied, and the trace is all that there is
        if (has_times(sheet, TOTAL_KERNEL) || has_times(sheet, TOTAL_CALL)) print_activity(sheet);
        print_requested(sheet);
    } else {
        print_activity(sheet);
        if (!style->nvprof && style->gpu_summary) print_efficiencies(sheet);
    }
    if (style->source_lines) print_source_lines(sheet);
    if (profile_counts_are_captured(profile) && (style->nvprof || style->csv))
        sheet_heading(sheet, "Counts are from captured launches, on the software device; what "
                             "depends on time or caches is estimated");
    else if (profile_counts_are_captured(profile))
        sheet_remark(sheet, "Counts are from the first launch of each kernel and launch shape, "
                            "which was captured and run on the software device.");
    else if (profile->launches_per_kernel && profile->samples)
        sheet_remark(sheet,
                     "Counters are from the first %u launches of each kernel and launch shape; "
                     "--launches-per-kernel changes that.",
                     profile->launches_per_kernel);
}

void text_print_lead(const Report *report, const TextStyle *style, int64_t pid, FILE *stream) {
    uint32_t first = pid == ALL_PROCESSES ? report->profile->processes->pid : (uint32_t)pid;
    Sheet sheet = sheet_open(report, style, first, stream);
    print_modelled_card(&sheet);
    sheet_close(&sheet);
}

void text_print(const Report *report, const TextStyle *style, int64_t pid, FILE *stream) {
    const Profile *profile = report->profile;
    uint32_t *pids = NULL;
    arreach(process, profile->processes) {
        if (pid == ALL_PROCESSES ? text_has_tables(profile, process->pid) : process->pid == pid)
            arrput(pids, process->pid);
    }
    if (!pids) arrput(pids, profile->processes ? profile->processes[0].pid : 0);
    arreach(each, pids) {
        if (each > pids && !style->nvprof) fputc('\n', stream);
        Sheet sheet = sheet_open(report, style, *each, stream);
        print_sheet(&sheet, arrlen(pids) > 1);
        if (each == &arrlast(pids)) print_card_times(&sheet);
        sheet_close(&sheet);
    }
    arrfree(pids);
    if (report->job && pid == ALL_PROCESSES && !style->nvprof) {
        Sheet sheet = sheet_open(report, style, 0, stream);
        print_job(&sheet, report->job);
        sheet_close(&sheet);
    }
    if (!style->nvprof && !style->csv) fputc('\n', stream); // findings follow
}
