// What the timeline rules share: see timeline.h.
#include "findings/timeline/timeline.h"

#include "findings/link.h"
#include "profile/source.h"

const Step *copy_return(const Model *model, const Step *copy) {
    // A call has few copies; a batch of many is asynchronous.
    const Step *end = model->steps + model->count, *step = copy;
    while (step < end && step - copy < HABIT && step->kind == STEP_COPY) step++;
    return step < end && step->kind == STEP_RETURN && step->prior == copy->prior ? step : NULL;
}

bool lacks_kernel_lengths(Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    if (diagnosis->model->timed || !profile->kernels || profile->samples) return false;
    rule_lacks(diagnosis, "Run the program under warpsight, which times or counts each kernel.");
    return true;
}

// ---- The link to the host ----

// A copy this large runs at the link's full rate.
enum { FULL_RATE_BYTES = 4 << 20 };

static LinkRates nominal_rates(const Profile *profile) {
    const Device *device = profile->devices ? &profile->devices[0] : &(const Device){0};
    double rate = link_nominal_rate(device);
    return (LinkRates){rate, rate,
                       link_is_known(device) ? "on this card's PCIe link"
                                             : "on the usual PCIe link of such a card"};
}

static LinkRates observed_rates(const Profile *profile) {
    LinkRates rates = {UNKNOWN(double), UNKNOWN(double), "as pinned copies do in this run"};
    arreach(copy, profile->copies) {
        if (!copy_crosses_link(copy) || copy_host_memory(copy) != MEMORY_PINNED ||
            copy->bytes < FULL_RATE_BYTES || DURATION(copy) <= 0)
            continue;
        double *rate = copy_is_upload(copy) ? &rates.upload : &rates.download;
        *rate = fmax(*rate, (double)copy->bytes / (double)DURATION(copy));
    }
    rates.upload = known_or(rates.upload, rates.download);
    rates.download = known_or(rates.download, rates.upload);
    return rates;
}

LinkRates link_rates(const Diagnosis *diagnosis) {
    const Calibration *measured = diagnosis->calibration;
    LinkRates rates = observed_rates(diagnosis->profile);
    // Another tool's file may come from another host, with the same card.
    bool knows_better =
        !profile_has_trait(diagnosis->profile, TRAIT_REPEATABLE) && is_known(rates.upload);
    if (is_known(measured->pinned_upload) && is_known(measured->pinned_download) && !knows_better)
        return (LinkRates){measured->pinned_upload / 1e9, measured->pinned_download / 1e9,
                           measured->basis};
    return is_known(rates.upload) ? rates : nominal_rates(diagnosis->profile);
}

// ---- Totals ----

Time total_first_call_cost(const Total *total) {
    if (total->kind != TOTAL_CALL || total->calls < 1 || total->longest < SETUP_NS ||
        total->time < total->longest)
        return 0;
    Time usual = total->calls > 1 ? (total->time - total->longest) / (total->calls - 1) : 0;
    return usual < total->longest / 10 ? total->longest - usual : 0;
}

static void sum_add(Sum *sum, const Profile *profile, const Total *total) {
    // Totals come longest first.
    if (!sum->name) sum->name = profile_string(profile, total->name);
    sum->calls += (double)known_or(total->calls, 0);
    sum->time += (double)known_or(total->time, 0);
    sum->steady += (double)known_or(total->time, 0) - (double)total_first_call_cost(total);
}

Sum sum_of_calls(const Profile *profile, Role role) {
    Sum sum = {0};
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_CALL && role_of(profile_string(profile, total->name)) == role)
            sum_add(&sum, profile, total);
    }
    return sum;
}

Sum sum_of_totals(const Profile *profile, TotalKind kind, int subkind) {
    Sum sum = {0};
    arreach(total, profile->totals) {
        if (total->kind == kind && (subkind == ALL_SUBKINDS || total->subkind == subkind))
            sum_add(&sum, profile, total);
    }
    return sum;
}
