// Reads nvcc's messages.
#include "runner/build/messages.h"

#include <regex.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

enum { MOST_REMEDIES = 4 };

static bool line_has(const char *line, const char *text) {
    return memmem(line, strcspn(line, "\n"), text, strlen(text)) != NULL;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

// A message is the lines that say where it arose, its own, and its quotations and notes.
static const char *end_of_message(const char *line) {
    while (text_starts_with(line, "In file included") || line_has(line, ": In ") ||
           line_has(line, "required from") || (*line == ' ' && line_has(line, " from ")))
        line = next_line(line);
    do line = next_line(line);
    while (*line == ' ' || *line == '\n' || line_has(line, ": note"));
    return line;
}

char *build_messages_without_repeats(const char *messages) {
    char *kept = xmalloc(strlen(messages) + 1), *out = kept;
    Arena arena = {0};
    struct {
        char *key;
    } *said = NULL;
    for (const char *at = messages, *end; *at; at = end) {
        end = end_of_message(at);
        size_t length = (size_t)(end - at);
        while (length && at[length - 1] == '\n') length--;
        char *message = arena_strndup(&arena, at, length);
        if (shgeti(said, message) < 0) out = mempcpy(out, at, (size_t)(end - at));
        if (strstr(message, "warning") || text_starts_with(message, "Remark"))
            shputs(said, (__typeof__(*said)){message});
    }
    shfree(said);
    arena_free(&arena);
    *out = '\0';
    return kept;
}

bool build_messages_show(const char *messages, const char *sign) {
    regex_t compiled;
    if (regcomp(&compiled, sign, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0) abort();
    bool shows = regexec(&compiled, messages, 0, NULL, 0) == 0;
    regfree(&compiled);
    return shows;
}

#define UNDEFINED(name) "identifier \"(" name ")\" is undefined"
#define NO_HEADER(name) "fatal error: (" name "): No such file"

// An extended regular expression for a line, and its remedy, in which \1 is the first group. Of two
// that match one line, the earlier is taken.
static const struct {
    const char *sign, *remedy;
} known_errors[] = {
    {"(calling a __host__ function\\(\"|Unresolved extern function '|Undefined reference to "
     "')cudaDeviceSynchronize",
     "CUDA 12 removed cudaDeviceSynchronize from kernels: launch what follows into "
     "cudaStreamTailLaunch."},
    {"requires separate compilation mode",
     "A kernel launches a kernel: add --nvcc-flags=-rdc=true."},
    {"Unresolved extern function",
     "A device function is defined in another file: give -rdc=true and that file in --nvcc-flags."},
    {"nvlink error *: Undefined reference",
     "A device function or variable is not defined: give its source file in --nvcc-flags."},
    {NO_HEADER("helper_[a-z]+\\.h"),
     "\\1 is in the Common folder of NVIDIA's cuda-samples: add --nvcc-flags=-I/PATH/TO/Common."},
    {NO_HEADER("nvToolsExt[A-Za-z]*\\.h"),
     "Include <nvtx3/\\1>, which needs no library, in place of <\\1>."},
    {NO_HEADER("cutil[a-z_]*\\.h"),
     "\\1 went with CUDA 5: test each call's result, and time with cudaEventElapsedTime."},
    {NO_HEADER("cublas[A-Za-z0-9_]*\\.h"),
     "\\1 comes with cuBLAS: install that part of the toolkit, or beside an nvcc from pip, "
     "nvidia-cublas."},
    {NO_HEADER("[^:]+"), "If you have \\1, name the folder to look in: --nvcc-flags=-IFOLDER."},
    {"cannot find -l([^: ]+)",
     "If you have lib\\1, name its folder with -LFOLDER in --nvcc-flags; else take -l\\1 out."},
    {"Unsupported gpu architecture '([a-z_0-9]+)'",
     "This nvcc does not build for \\1: leave the flag out, and warpsight chooses one."},
    {"requires (--extended-lambda)", "Add --nvcc-flags=\\1."},
    {"flag '(--expt-relaxed-constexpr)'", "Add --nvcc-flags=\\1."},
    {SIGN_OF_HOPPER_ONLY,
     "It has instructions that only a Hopper card runs: build for sm_90a, as warpsight does for "
     "such a card or with --gpu h100, unless --nvcc-flags names another target."},
    {"Instruction '(vote|shfl)' without '\\.sync'",
     "Today's GPUs \\1 only with a mask: use the _sync form, such as __any_sync(0xffffffff, x)."},
    {"(texture|surface) is not a template",
     "CUDA 12 removed \\1 references: use a \\1 object, which is passed to the kernel."},
    {UNDEFINED("cuda(Bind|Unbind)(Texture|Surface)[A-Za-z0-9]*"),
     "CUDA 12 removed \\1: use cudaCreateTextureObject or cudaCreateSurfaceObject."},
    {UNDEFINED("cudaConfigureCall|cudaSetupArgument|cudaLaunch"),
     "CUDA 10 removed \\1: launch with <<<...>>> or cudaLaunchKernel."},
    {UNDEFINED("cudaLaunchCooperativeKernelMultiDevice"),
     "CUDA 13 removed \\1: call cudaLaunchCooperativeKernel on each device, and order them with "
     "events."},
    {"\"cudaPointerAttributes\" has no member \"(memoryType|isManaged)\"",
     "CUDA 11 removed cudaPointerAttributes::\\1: read its type, which may be "
     "cudaMemoryTypeManaged."},
    {"undefined reference to `(main)'",
     "There is no \\1 function: give the file that has it in --nvcc-flags."},
    {"undefined reference to `(omp_|GOMP_)",
     "It uses OpenMP: add --nvcc-flags=-Xcompiler=-fopenmp."},
    {"undefined reference to `",
     "Give its other source files, libraries or -rdc=true in --nvcc-flags."},
};

static const char *fill_in_remedy(Arena *arena, const char *remedy, const char *line,
                                  regmatch_t group) {
    const char *mark = strstr(remedy, "\\1");
    if (!mark) return remedy;
    return arena_printf(arena, "%.*s%.*s%s", (int)(mark - remedy), remedy,
                        (int)(group.rm_eo - group.rm_so), line + group.rm_so,
                        fill_in_remedy(arena, mark + 2, line, group));
}

// The remedies in the order of the errors, each once.
static const char *remedies_for(Arena *arena, const char *messages) {
    regex_t signs[COUNT_OF(known_errors)];
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (regcomp(&signs[i], known_errors[i].sign, REG_EXTENDED) != 0) abort();
    const char *remedies = "";
    int count = 0;
    for (char *rest = arena_strdup(arena, messages); rest && count < MOST_REMEDIES;) {
        const char *line = strsep(&rest, "\n");
        regmatch_t groups[2];
        size_t i = 0;
        while (i < COUNT_OF(signs) && regexec(&signs[i], line, 2, groups, 0) != 0) i++;
        if (i == COUNT_OF(signs)) continue;
        const char *remedy = fill_in_remedy(arena, known_errors[i].remedy, line, groups[1]);
        if (strstr(remedies, remedy)) continue;
        remedies = arena_printf(arena, "%s %s", remedies, remedy);
        count++;
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++) regfree(&signs[i]);
    return remedies;
}

// The linker quotes the names that it lacks.
const VendorLibrary *build_messages_next_library(const char **messages) {
    static const char complaint[] = "undefined reference to `";
    const VendorLibrary *library = NULL;
    while (!library && (*messages = strstr(*messages, complaint)))
        library = vendor_library_of(*messages += strlen(complaint));
    return library;
}

bool build_messages_explain(const char *messages, const char *source, Error *error) {
    const VendorLibrary *library = build_messages_next_library(&(const char *){messages});
    if (library)
        return error_set(error,
                         "%s needs %s: install it, or give its folder and -l%s in --nvcc-flags",
                         source, library->name, library->link_name);
    Arena arena = {0};
    const char *remedies = remedies_for(&arena, messages);
    error_set(error, "nvcc could not build %s%s%s", source, *remedies ? "." : "", remedies);
    arena_free(&arena);
    return false;
}
