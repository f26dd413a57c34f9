// Keeps a card's measured figures in the user's cache, in a file for each model of card.
#include "cli/calibration.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { LARGEST_FILE = 1 << 16 };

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

static char *calibration_path(const char *device_name, Error *error) {
    char name[160];
    snprintf(name, sizeof name, "bench-%.128s", device_name);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '-';
    return file_cache_path(name, error);
}

static bool write_figures(const char *path, const CardFigure *figures, Error *error) {
    FILE *stream = fopen(path, "w");
    if (!stream) return error_errno(error, "cannot write %s", path);
    arreach(figure, figures) {
        fprintf(stream, "%s %" PRId64 " %g\n", figure->name, figure->parameter, figure->value);
    }
    return fclose(stream) == 0 || error_errno(error, "cannot write %s", path);
}

char *calibration_save(const char *device_name, const CardFigure *figures, Error *error) {
    char *path = calibration_path(device_name, error);
    Replacement file;
    if (path && file_replace_begin(&file, path, error)) {
        if (!write_figures(file.temporary, figures, error))
            file_replace_discard(&file);
        else if (file_replace_commit(&file, error))
            return path;
    }
    free(path);
    return NULL;
}

// The line through the smallest and the largest buffer's times.
static void fit_pinning(Calibration *calibration, const CardFigure *figures) {
    const CardFigure *small = NULL, *large = NULL;
    arreach(figure, figures) {
        if (strcmp(figure->name, "pinning") != 0) continue;
        if (!small || figure->parameter < small->parameter) small = figure;
        if (!large || figure->parameter > large->parameter) large = figure;
    }
    if (small == large || large->value <= small->value) return;
    double slope = (large->value - small->value) / (double)(large->parameter - small->parameter);
    calibration->pin_ns_per_byte = 1e9 * slope;
    calibration->pin_ns = 1e9 * fmax(small->value - slope * (double)small->parameter, 0);
}

Calibration calibration_load(const char *device_name) {
    Error unmeasured;
    Bytes file;
    char *path = calibration_path(device_name, &unmeasured);
    bool found = path && file_map(path, &file, &unmeasured);
    free(path);
    if (!found) return calibration_unknown();
    char *text = xasprintf("%.*s", file.size <= LARGEST_FILE ? (int)file.size : 0,
                           file.size ? (const char *)file.data : "");
    file_unmap(&file);
    CardFigure *figures = figures_parse(text);
    Calibration calibration = {
        .pinned_upload = figures_value(figures, "pinned_upload"),
        .pinned_download = figures_value(figures, "pinned_download"),
        .device_copy = figures_value(figures, "device_copy"),
        .peer_copy = figures_value(figures, "peer_copy"),
        .managed_prefetch = figures_value(figures, "managed_prefetch"),
        .managed_fault = figures_value(figures, "managed_fault"),
        .fp32_flops = figures_value(figures, "fp32"),
        .fp64_flops = figures_value(figures, "fp64"),
        .launch_ns = figures_value(figures, "launch") * 1e9,
        .pin_ns = UNKNOWN(double),
        .pin_ns_per_byte = UNKNOWN(double),
    };
    fit_pinning(&calibration, figures);
    arrfree(figures);
    free(text);
    return calibration;
}
