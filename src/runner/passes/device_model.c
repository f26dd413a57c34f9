// Finds a card among the built-in models, or describes it in a file.
#include "runner/passes/device_model.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "gpu/card_file.h"

// Only their product matters.
enum { BUS_BITS = 1024, USUAL_PCIE_GENERATION = 4 };

static void describe_device(const Device *device, const char *name, FILE *out) {
    double transfers_khz = (double)device->memory_bytes_per_second * 8 / BUS_BITS / 1000;
    bool is_too_old = device->major < 7; // for a model, so Turing's SM stands in
    fprintf(out,
            CARD_FILE_HEADING "\nname %.*s\ncompute_capability %u.%u\nsm_count %u\nclock_khz %u\n"
                              "memory_clock_khz %.0f\nmemory_bus_bits %d\nmemory_mib %.0f\n"
                              "l2_kib %u\ncopy_engines %u\npcie_generation %u\necc 0\n",
            (int)strcspn(name, "#"), name, is_too_old ? 7 : device->major,
            is_too_old ? 5 : device->minor, device->sm_count, device->clock_khz, transfers_khz / 2,
            BUS_BITS, ldexp((double)device->memory_bytes, -20), device->l2_bytes >> 10,
            device->copy_engines ?: 1, device->pcie_generation ?: USUAL_PCIE_GENERATION);
}

const GpuModel *device_model_of(const Profile *profile, const Device *device, char **written,
                                Error *error) {
    if (!device) return error_set(error, "its device is not known"), NULL;
    const char *name = profile_string(profile, device->name);
    const GpuModel *model;
    for (unsigned i = 0; (model = model_at(i)); i++)
        if (!strcmp(model->name, name) && (uint32_t)model->sm_count == device->sm_count)
            return model;
    char *path = xasprintf("%s/warpsight.XXXXXX", file_temporary_folder());
    int file = mkstemp(path);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    if (!out) return error_errno(error, "cannot write %s", path), free(path), NULL;
    *written = path;
    describe_device(device, name, out);
    fclose(out);
    return model_find(path, error);
}
