// Sums of kernels, copies, calls and unified-memory events.
#include "profile/totals.h"

#include "profile/profile.h"

static Total total_of_one(TotalKind kind, uint32_t pid, Time time, int64_t amount) {
    return (Total){.calls = 1,
                   .time = time,
                   .shortest = time,
                   .longest = time,
                   .amount = amount,
                   .least = amount,
                   .most = amount,
                   .pid = pid,
                   .kind = kind};
}

bool total_of_record(RecordType type, const void *record, Total *total) {
    const Kernel *kernel = record;
    const Copy *copy = record;
    const Call *call = record;
    const Managed *managed = record;
    switch (type) {
    case RECORD_KERNEL:
        *total = total_of_one(TOTAL_KERNEL, kernel->pid, DURATION(kernel), UNKNOWN(int64_t));
        total->device = kernel->device;
        total->name = kernel->name;
        return kernel->name != 0;
    case RECORD_COPY:
        *total = total_of_one(TOTAL_COPY, copy->pid, DURATION(copy), copy->bytes);
        total->device = copy->device;
        total->subkind = copy->kind;
        return true;
    case RECORD_CALL:
        *total = total_of_one(TOTAL_CALL, call->pid, DURATION(call), UNKNOWN(int64_t));
        total->name = call->name;
        return true;
    case RECORD_MANAGED:
        *total = total_of_one(TOTAL_MANAGED, managed->pid, DURATION(managed), managed->amount);
        total->device = managed->device;
        total->subkind = managed->kind;
        return true;
    case RECORD_TOTAL: *total = *(const Total *)record; return true;
    default: return false;
    }
}

static int64_t sum_or_unknown(int64_t a, int64_t b) {
    return !is_known(a) || !is_known(b) || __builtin_add_overflow(a, b, &a) ? UNKNOWN(int64_t) : a;
}

static int64_t least_or_unknown(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t most_or_unknown(int64_t a, int64_t b) {
    return !is_known(a) || !is_known(b) ? UNKNOWN(int64_t) : a > b ? a : b;
}

static TotalPlace total_place_of(const Total *total, size_t index) {
    uint32_t kinds = (uint32_t)total->kind << 8 | total->subkind;
    return (TotalPlace){{total->pid, total->device, total->name, kinds}, index};
}

void totals_add(Total **totals, TotalPlace **places, const Total *total) {
    TotalPlace place = total_place_of(total, arrlenu(*totals));
    const TotalPlace *found = hmgetp_null(*places, place.key);
    if (!found) {
        hmputs(*places, place);
        arrput(*totals, *total);
        return;
    }
    Total *into = &(*totals)[found->value];
    into->calls = sum_or_unknown(into->calls, total->calls);
    into->time = sum_or_unknown(into->time, total->time);
    into->shortest = least_or_unknown(into->shortest, total->shortest);
    into->longest = most_or_unknown(into->longest, total->longest);
    into->amount = sum_or_unknown(into->amount, total->amount);
    into->least = least_or_unknown(into->least, total->least);
    into->most = most_or_unknown(into->most, total->most);
}

static int longest_total_first(const void *left, const void *right) {
    const Total *a = left, *b = right;
    const int orders[] = {COMPARE(b->time, a->time), COMPARE(a->kind, b->kind),
                          COMPARE(a->subkind, b->subkind), COMPARE(a->name, b->name),
                          COMPARE(a->pid, b->pid)};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i]) return orders[i];
    return COMPARE(a->device, b->device);
}

void totals_sort(Total *totals, TotalPlace **places) {
    arrsort(totals, longest_total_first);
    for (size_t i = 0; i < arrlenu(totals); i++) {
        TotalPlace place = total_place_of(&totals[i], i);
        hmputs(*places, place);
    }
}

Total *profile_totals(const Profile *profile, TotalKind kind, int64_t pid) {
    Total *totals = NULL;
    TotalPlace *places = NULL;
    arreach(total, profile->totals) {
        if (total->kind != kind || (pid != ALL_PROCESSES && total->pid != pid)) continue;
        Total merged = *total;
        merged.device = 0;
        if (pid == ALL_PROCESSES) merged.pid = 0;
        totals_add(&totals, &places, &merged);
    }
    totals_sort(totals, &places);
    hmfree(places);
    return totals;
}
