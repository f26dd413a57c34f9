// The summary: totals of kernels, copies and calls.
#include "base/memory.h"
#include "profile/totals.h"
#include "report/text/sheet.h"

// The sheet's totals of GPU work, or of calls. `device` may be ALL_DEVICES.
static Total *sheet_totals_of(const Sheet *sheet, bool calls, int64_t device) {
    Total *totals = NULL;
    TotalPlace *places = NULL;
    arreach(total, sheet->profile->totals) {
        if (total->pid != sheet->pid || total->kind == TOTAL_MANAGED ||
            (total->kind == TOTAL_CALL) != calls ||
            (device != ALL_DEVICES && total->device != device))
            continue;
        Total merged = *total;
        merged.device = 0;
        totals_add(&totals, &places, &merged);
    }
    totals_sort(totals, &places);
    hmfree(places);
    return totals;
}

static void print_one_summary(const Sheet *sheet, bool work, bool calls, int64_t device) {
    Total *on_gpu = work ? sheet_totals_of(sheet, false, device) : NULL;
    Total *on_host = calls ? sheet_totals_of(sheet, true, ALL_DEVICES) : NULL;
    if (work && !on_gpu) fputs("No kernels were profiled.\n", sheet->stream);
    const TotalGroup groups[] = {{"GPU activities", on_gpu, true}, {"API calls", on_host, !on_gpu}};
    print_total_groups(sheet, groups, COUNT_OF(groups));
    if (calls && !on_host) fputs("No API activities were profiled.\n", sheet->stream);
    arrfree(on_gpu);
    arrfree(on_host);
}

static int by_device_id(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

// Those that the file describes, and those that only its work names; in order, and some twice.
static uint32_t *sheet_devices_of(const Sheet *sheet) {
    uint32_t *ids = NULL;
    arreach(device, sheet->style->nvprof ? sheet->profile->devices : NULL) {
        if (device->pid == sheet->pid) arrput(ids, device->id);
    }
    arreach(total, sheet->profile->totals) {
        if (total->pid == sheet->pid && total->kind <= TOTAL_COPY) arrput(ids, total->device);
    }
    arrsort(ids, by_device_id);
    return ids;
}

static void print_each_gpu(const Sheet *sheet) {
    uint32_t *ids = sheet_devices_of(sheet);
    arreach(id, ids) {
        if (id > ids && *id == id[-1]) continue;
        fputc('\n', sheet->stream);
        sheet_heading(sheet, "Device \"%s\"", sheet_device_name(sheet, *id));
        print_one_summary(sheet, true, false, *id);
        print_sensors(sheet, *id);
        print_managed(sheet, *id);
    }
    arrfree(ids);
    if (sheet->style->api_summary && !sheet->style->nvprof) {
        fputc('\n', sheet->stream);
        print_one_summary(sheet, false, true, ALL_DEVICES);
    }
}

void print_summary(const Sheet *sheet) {
    const TextStyle *style = sheet->style;
    if (style->summary_per_gpu) return print_each_gpu(sheet);
    print_one_summary(sheet, style->gpu_summary, style->api_summary, ALL_DEVICES);
    if (style->gpu_summary) {
        print_sensors(sheet, ALL_DEVICES);
        print_managed(sheet, ALL_DEVICES);
    }
    if (style->brief)
        print_range_overview(sheet);
    else
        print_ranges(sheet);
    if (style->gpu_summary && !style->nvprof && !style->csv) print_operators(sheet);
}
