// Reads the probe's output.
#include "cli/machine/bench/figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"

CardFigure *figures_parse(const char *text) {
    CardFigure *figures = NULL;
    for (const char *line = text; *line; line += strspn(line, "\r\n")) {
        CardFigure figure = {0};
        size_t length = strcspn(line, " \r\n");
        char *end;
        snprintf(figure.name, sizeof figure.name, "%.*s", (int)length, line);
        figure.parameter = strtoll(line + length, &end, 10);
        figure.value = strtod(end, &end);
        line += strcspn(line, "\r\n");
        if (end == line && figure.parameter >= 0 && isfinite(figure.value) && figure.value > 0)
            arrput(figures, figure);
    }
    return figures;
}

double figures_value(const CardFigure *figures, const char *name) {
    const CardFigure *best = NULL;
    arreach(figure, figures) {
        if (strcmp(figure->name, name) == 0 && (!best || figure->parameter > best->parameter))
            best = figure;
    }
    return best ? best->value : UNKNOWN(double);
}

// The oldest whose 16 lanes could carry an upload at that rate.
static int generation_for_rate(double bytes_per_second) {
    int generation = 3;
    while (generation < 7 && bytes_per_second > ldexp(15.75e9, generation - 3)) generation++;
    return generation;
}

GpuModel figures_card(const CardFigure *figures, const Gpu *gpu, PcieLink link) {
    Properties properties = properties_of_gpu(gpu);
    GpuModel card = {.text = text_clean(gpu->name, strlen(gpu->name)),
                     .major = properties.major,
                     .minor = properties.minor,
                     .sm_count = properties.sm_count,
                     .clock_khz = properties.clock_khz,
                     .memory_clock_khz = properties.memory_clock_khz,
                     .memory_bus_bits = properties.memory_bus_bits,
                     .memory_mib = (int)(properties.memory_bytes >> 20),
                     .l2_kib = properties.l2_bytes >> 10,
                     .copy_engines = properties.copy_engines,
                     .pcie_generation = (int)link.max_generation,
                     .ecc = properties.ecc == 1};
    card.name = card.text;
#define FROM_DRIVER(name, least, most) card.sources.name = "the driver";
    FROM_DRIVER(compute_capability, 0, 0)
    CARD_PROPERTY_TABLE(FROM_DRIVER)
    if (link.max_generation < 1) {
        card.pcie_generation = generation_for_rate(figures_value(figures, "pinned_upload"));
        card.sources.pcie_generation = "derived from the rate of a pinned upload";
    }
    for (int i = 0; i < CARD_CONSTANTS; i++) {
        card.constants[i] = figures_value(figures, card_constant_name(i));
        if (card_constant_can_be(i, card.constants[i])) card.sources.constants[i] = CARD_MEASURED;
    }
    model_complete(&card);
    return card;
}
