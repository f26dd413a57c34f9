// What the tables of one process share: headings and names.
#include "report/text/sheet.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/paragraph.h"
#include "report/text/names.h"

typedef struct {
    uint32_t key;
    char *value;
} CachedName;

struct SheetNames {
    CachedName *kernels, *devices;
};

Sheet sheet_open(const Report *report, const TextStyle *style, uint32_t pid, FILE *stream) {
    const Process *process = profile_process(report->profile, pid);
    bool by_pid = pid && process && (style->live || (!style->nvprof && process->command));
    return (Sheet){report,
                   report->profile,
                   style,
                   stream,
                   pid,
                   by_pid ? number_printf("==%u== ", pid) : number_printf("======== "),
                   xcalloc(1, sizeof(struct SheetNames))};
}

static void free_names(CachedName *names) {
    for (ptrdiff_t i = 0; i < hmlen(names); i++) free(names[i].value);
    hmfree(names);
}

void sheet_close(Sheet *sheet) {
    free_names(sheet->names->kernels);
    free_names(sheet->names->devices);
    free(sheet->names);
}

// A heading is not quoted, so a spreadsheet begins a cell after each separator in it.
static void put_csv_heading(const Sheet *sheet, const char *text) {
    fputs(sheet->prefix.text, sheet->stream);
    for (; *text; text++) {
        fputc(*text, sheet->stream);
        if (strchr(",;", *text) && table_is_formula(text + 1)) fputc('\'', sheet->stream);
    }
    fputc('\n', sheet->stream);
}

void sheet_heading(const Sheet *sheet, const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (sheet->style->csv && !sheet->style->nvprof) return put_csv_heading(sheet, text);
    int width = sheet->style->csv ? 0 : sheet->style->width;
    int room = width - (int)strlen(sheet->prefix.text);
    bool cut = width && text[name_prefix_bytes(text, room)];
    fprintf(sheet->stream, "%s%.*s%s\n", sheet->prefix.text,
            cut ? name_prefix_bytes(text, room - 3) : (int)sizeof text, text, cut ? "..." : "");
}

void sheet_remark(const Sheet *sheet, const char *format, ...) {
    if (sheet->style->nvprof || sheet->style->csv) return;
    char text[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    paragraph_print(sheet->stream, "", text, sheet->style->width);
}

const char *sheet_kernel_name(const Sheet *sheet, Text symbol) {
    const char *mangled = profile_string(sheet->profile, symbol);
    if (sheet->style->mangled) return mangled;
    const char *demangled = profile_kernel_name(sheet->profile, symbol);
    if (!sheet->style->nvprof) return demangled;
    if (hmgeti(sheet->names->kernels, symbol) < 0)
        hmput(sheet->names->kernels, symbol, name_as_nvprof(mangled, demangled));
    return hmget(sheet->names->kernels, symbol);
}

const char *sheet_device_name(const Sheet *sheet, uint32_t id) {
    if (hmgeti(sheet->names->devices, id) < 0) {
        const Device *device = profile_device(sheet->profile, sheet->pid, id);
        const char *name = profile_label(sheet->profile, sheet->pid, LABEL_DEVICE, id);
        if (!name)
            name = device && device->name ? profile_string(sheet->profile, device->name) : "GPU";
        hmput(sheet->names->devices, id, xasprintf("%s (%u)", name, id));
    }
    return hmget(sheet->names->devices, id);
}

Quantity sheet_copy_name(unsigned kind) {
    return kind == COPY_MEMSET ? number_printf("[CUDA memset]")
                               : number_printf("[CUDA memcpy %s]", copy_kind_name(kind));
}

void sheet_id_cell(const Sheet *sheet, Table *table, LabelKind kind, uint32_t id) {
    const char *label = profile_label(sheet->profile, sheet->pid, kind, id);
    cell_text(table, label ? label : number_printf("%u", id).text);
}

void sheet_more_rows(Table *table, ptrdiff_t rest) {
    table_line(table, number_printf("... and %td more", rest).text, "", " (-s shows all)");
}
