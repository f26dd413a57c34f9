// Keeps the chosen kernel's cubin, and sums its instructions' counts by source line.
//
// CUPTI's SASS metrics count one kernel in a process: they report no second one, and cannot be
// configured again. So the launcher chooses one kernel for each run.
#include "collector/line_counts.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/line_table.h"
#include "collector/chosen_launches.h"
#include "collector/kernel_launch.h"
#include "collector/sass_profiler.h"
#include "collector/tracing.h"
#include "record/settings.h"
#include "record/spool.h"

typedef struct {
    struct SassLineKey {
        Text file;
        uint32_t line;
    } key;
    double counts[COUNT_KINDS];
} SassLineSums;

// Held from the start of each launch to its end, within which its module may be loaded.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Elf cubin; // empty until it is loaded
static SassProfiler profiler;
static enum { WAITING, COUNTING, DONE } stage;

bool line_counts_wanted(void) { return setting_on(SETTING_LINE_COUNTS) && first_chosen_symbol(); }

// Empty if the cubin has no such function.
static Bytes code_of_function(const Elf *elf, const char *function) {
    char *name = xasprintf(".text.%s", function);
    ElfSection section;
    bool found = elf_find_section(elf, name, &section);
    free(name);
    return found ? section.data : (Bytes){0};
}

// The driver's copy lasts only for this call.
void line_counts_on_module(const CUpti_ModuleResourceData *module) {
    Elf loaded;
    Error error;
    if (!elf_open(&loaded, (Bytes){(const void *)module->pCubin, module->cubinSize}, &error))
        return;
    pthread_mutex_lock(&lock);
    if (!cubin.bytes.size && code_of_function(&loaded, first_chosen_symbol()).size) {
        void *copy = memcpy(xcalloc(module->cubinSize, 1), module->pCubin, module->cubinSize);
        elf_open(&cubin, (Bytes){copy, module->cubinSize}, &error);
    }
    pthread_mutex_unlock(&lock);
}

static struct SassLineKey line_key_of(const LineRow *row) {
    if (!row) return (struct SassLineKey){0};
    bool whole = !*row->directory || *row->file == '/';
    char *path = xasprintf("%s%s%s", whole ? "" : row->directory, whole ? "" : "/", row->file);
    struct SassLineKey key = {spool_text(path), row->line};
    free(path);
    return key;
}

static SassLineSums *sum_by_line(const CountedInstruction *instructions) {
    SassLineSums *lines = NULL;
    const char *function = "";
    LineRow *rows = NULL;
    Bytes code = {0};
    arreach(instruction, instructions) {
        if (strcmp(function, instruction->function) != 0) {
            function = instruction->function;
            arrfree(rows);
            rows = line_table_read(&cubin, LINES_OF_SOURCE, function);
            code = code_of_function(&cubin, function);
        }
        uint64_t word = 0;
        if (instruction->offset + sizeof word <= code.size)
            memcpy(&word, code.data + instruction->offset, sizeof word);
        SassLineSums first = {.key = line_key_of(line_table_find(rows, instruction->offset))};
        if (hmgeti(lines, first.key) < 0) hmputs(lines, first);
        instruction_counts_add(hmgetp(lines, first.key)->counts, instruction->sass, word);
    }
    arrfree(rows);
    return lines;
}

static void put_lines(const CountedInstruction *instructions) {
    SassLineSums *lines = sum_by_line(instructions);
    for (const SassLineSums *line = lines; line < lines + hmlen(lines); line++)
        for (Count count = 0; count < COUNT_KINDS; count++)
            if (line->counts[count] > 0)
                spool_put(&(LineCount){.value = line->counts[count],
                                       .kernel = spool_text(first_chosen_symbol()),
                                       .file = line->key.file,
                                       .line = line->key.line,
                                       .name = spool_text(count_name(count)),
                                       .launches = 1,
                                       .source = SOURCE_MEASURED});
    hmfree(lines);
}

static void end_counting(CUptiResult result) {
    if (result)
        spool_notice(NOTICE_WARNING,
                     "CUPTI cannot count on source lines here (%s). `warpsight --backend soft` "
                     "gives the lines.",
                     cupti_result_name(result));
    sass_profiler_end(&profiler);
    stage = DONE;
}

static void before_launch(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    Sample launch;
    if (!tracing_is_running() || !kernel_launch_describe(id, call, &launch) ||
        !launch_is_chosen(&launch, call->symbolName))
        return;
    stage = COUNTING;
    profiler = (SassProfiler){.context = call->context, .device = launch.device};
    CUptiResult result = sass_profiler_begin(&profiler);
    if (result) end_counting(result);
}

static void after_launch(void) {
    CountedInstruction *instructions;
    CUptiResult result = sass_profiler_read(&profiler, &instructions);
    put_lines(instructions);
    arrfree(instructions);
    end_counting(result);
}

void line_counts_on_launch(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (call->callbackSite == CUPTI_API_ENTER) {
        pthread_mutex_lock(&lock);
        if (stage == WAITING) before_launch(id, call);
        return;
    }
    if (stage == COUNTING) after_launch();
    pthread_mutex_unlock(&lock);
}
