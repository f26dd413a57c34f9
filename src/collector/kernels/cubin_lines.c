// Keeps the cubins that hold a chosen kernel, since the driver's copy lasts only for its callback.
#include "collector/kernels/cubin_lines.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/line_table.h"
#include "collector/kernels/chosen_launches.h"
#include "record/spool.h"

typedef struct {
    uint64_t crc;
    Elf elf;
} KeptCubin;

typedef struct {
    char *key; // the crc and the name
    LineRow *rows;
    Bytes code;
} FunctionLines;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KeptCubin *cubins; // a vector

// Empty if the cubin has no such function.
static Bytes code_of_function(const Elf *elf, const char *function) {
    char *name = xasprintf(".text.%s", function);
    ElfSection section;
    bool found = elf_find_section(elf, name, &section);
    free(name);
    return found ? section.data : (Bytes){0};
}

void cubin_lines_on_module(const Elf *cubin) {
    const ChosenShape *shapes = chosen_shapes();
    bool is_wanted = false;
    arreach(shape, shapes) is_wanted = is_wanted || code_of_function(cubin, shape->symbol).size;
    if (!is_wanted) return;
    size_t size = cubin->bytes.size;
    CUpti_GetCubinCrcParams sum = {CUpti_GetCubinCrcParamsSize, size, cubin->bytes.data, 0};
    cupti.cuptiGetCubinCrc(&sum);
    KeptCubin kept = {.crc = sum.cubinCrc};
    elf_open(&kept.elf, (Bytes){memcpy(xmalloc(size), cubin->bytes.data, size), size}, &(Error){0});
    pthread_mutex_lock(&lock);
    arrput(cubins, kept);
    pthread_mutex_unlock(&lock);
}

static void read_function_lines(uint64_t crc, const char *function, FunctionLines *lines) {
    KeptCubin best = {0};
    pthread_mutex_lock(&lock);
    arreach(cubin, cubins) {
        Bytes code = code_of_function(&cubin->elf, function);
        if (code.size && (!lines->code.size || best.crc != crc)) best = *cubin, lines->code = code;
    }
    pthread_mutex_unlock(&lock);
    if (lines->code.size) lines->rows = line_table_read(&best.elf, LINES_OF_SOURCE, function);
}

PlacedInstruction cubin_lines_place(uint64_t crc, const char *function, uint64_t offset) {
    static FunctionLines *known;
    FunctionLines lines = {.key = xasprintf("%llx %s", (unsigned long long)crc, function)};
    if (!known) sh_new_strdup(known);
    char *key = lines.key;
    if (shgeti(known, key) < 0) {
        read_function_lines(crc, function, &lines);
        shputs(known, lines);
    }
    lines = shgets(known, key);
    free(key);
    PlacedInstruction placed = {0};
    if (offset + sizeof placed.word <= lines.code.size)
        memcpy(&placed.word, lines.code.data + offset, sizeof placed.word);
    const LineRow *row = line_table_find(lines.rows, offset);
    if (!row) return placed;
    bool whole = !*row->directory || *row->file == '/';
    char *path = xasprintf("%s%s%s", whole ? "" : row->directory, whole ? "" : "/", row->file);
    placed.file = spool_text(path), placed.line = row->line;
    free(path);
    return placed;
}
