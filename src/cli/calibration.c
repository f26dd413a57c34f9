// Keeps a card file for each model of card in the user's cache, and takes findings' figures from a
// card's constants.
#include "cli/calibration.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/console.h"
#include "gpu/card_file.h"

static char *calibration_path(const char *device_name, Error *error) {
    char name[160];
    snprintf(name, sizeof name, "bench-%.128s", device_name);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '-';
    return file_cache_path(name, error);
}

static bool write_card(const char *path, const GpuModel *card, Error *error) {
    FILE *stream = fopen(path, "w");
    if (!stream) return error_errno(error, "cannot write %s", path);
    card_file_write(card, stream);
    return fclose(stream) == 0 || error_errno(error, "cannot write %s", path);
}

char *calibration_save(const GpuModel *card, Error *error) {
    char *path = calibration_path(card->name, error);
    Replacement file;
    if (path && file_replace_begin(&file, path, error)) {
        if (!write_card(file.temporary, card, error))
            file_replace_discard(&file);
        else if (file_replace_commit(&file, error))
            return path;
    }
    free(path);
    return NULL;
}

// Only what was measured: a real run is not priced with another card's figures.
static void take_kept_constants(const char *device_name, GpuModel *known) {
    static bool warned; // each rank of a job asks
    Error error;
    GpuModel kept;
    char *path = calibration_path(device_name, &error);
    bool exists = path && access(path, F_OK) == 0;
    if (exists && card_file_read(path, &kept, &error)) {
        for (int i = 0; i < CARD_CONSTANTS; i++)
            if (card_constant_is_measured(&kept, i)) known->constants[i] = kept.constants[i];
        free(kept.text);
    } else if (exists && !warned) {
        console_warning("Findings use nominal figures until `warpsight bench` is run again: %s",
                        error.message);
        warned = true;
    }
    free(path);
}

static void take_recorded_constants(const Profile *profile, GpuModel *known) {
    arreach(constant, profile->card_constants) {
        int index = card_constant_index(profile_string(profile, constant->name));
        if (index >= 0 && card_constant_can_be(index, constant->value))
            known->constants[index] = constant->value;
    }
}

Calibration calibration_of(const Profile *profile) {
    GpuModel known = {0};
    for (int i = 0; i < CARD_CONSTANTS; i++) known.constants[i] = UNKNOWN(double);
    if (profile->cards)
        take_recorded_constants(profile, &known);
    else if (profile->devices)
        take_kept_constants(profile_string(profile, profile->devices[0].name), &known);
    const HostCosts *host = &known.host_costs;
    return (Calibration){
        .pinned_upload = host->pinned_upload_byte_rate,
        .pinned_download = host->pinned_download_byte_rate,
        .device_copy = known.costs.dram_copy_byte_rate,
        .peer_copy = host->peer_byte_rate,
        .managed_prefetch = host->managed_prefetch_byte_rate,
        .managed_fault = host->managed_fault_byte_rate,
        .fp32_flops = known.costs.float_flop_rate,
        .fp64_flops = known.costs.double_flop_rate,
        .graph_gap_ns = host->graph_kernel_ns - known.costs.empty_kernel_ns,
        .launch_ns = host->launch_call_ns,
        .pin_ns = host->pinning_ns + host->unpinning_ns,
        .pin_ns_per_byte = 1e9 / host->pinning_byte_rate + 1e9 / host->unpinning_byte_rate,
        .basis = profile->cards ? "on the modelled card" : "as `warpsight bench` measured",
    };
}
