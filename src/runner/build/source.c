// Builds a .cu file with nvcc. Each command line has a folder in the cache, which holds the program
// and the list of the files that it was built from.
#include "runner/build/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "runner/build/amendments.h"
#include "runner/build/dependencies.h"
#include "runner/build/messages.h"

typedef struct {
    const char *source;
    const BackendOps *backend;
    const RunListener *listener;
    BuildCommand command;
    char *folder, *program;
} SourceBuild;

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

// The host's tools are found on the PATH.
static uint64_t hash_tools(uint64_t hash) {
    const char *const tools[] = {"gcc", "g++", "ld", getenv("NVCC_CCBIN")};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        char *path = tools[i] ? file_find_program(tools[i]) : NULL;
        if (path) hash = hash_file_status(hash, path);
        free(path);
    }
    return hash;
}

// All that decides the outcome, but for the contents of files.
static uint64_t hash_request(const SourceBuild *build) {
    static const char *const variables[] = {
        "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "INCLUDES",
        "LIBRARIES",          "PTXAS_FLAGS",       "CPATH",      "C_INCLUDE_PATH",
        "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",      "LD_RUN_PATH"};
    char text[PATH_MAX] = "";
    uint64_t hash = hash_text(HASH_START, getcwd(text, sizeof text));
    arreach(word, build->command.words) hash = hash_text(hash, *word);
    for (size_t i = 0; i < COUNT_OF(variables); i++) hash = hash_text(hash, getenv(variables[i]));
    hash = hash_tools(hash);
    // Cards that share an -arch may differ in what is added to it.
    if (!build->backend->builds_for_this_host)
        hash = hash_bytes(hash, &(int){build->backend->sm_number()}, sizeof(int));
    // What -arch=native means, where machines share a home folder.
    if (build->backend->builds_for_this_host && gethostname(text, sizeof text) == 0)
        hash = hash_text(hash_text(hash, text), getenv("CUDA_VISIBLE_DEVICES"));
    return hash;
}

static bool choose_cache_folder(SourceBuild *build, Error *error) {
    char *folder = file_cache_path(
        arena_printf(&build->command.arena, "programs/%016" PRIx64, hash_request(build)), error);
    if (!folder)
        return error_prefix(error, "no place for built programs (XDG_CACHE_HOME can name one)");
    build->folder = arena_strdup(&build->command.arena, folder);
    free(folder);
    const char *name = basename(build->source);
    int length = (int)strlen(name) - (text_ends_with(name, ".cu") ? 3 : 0);
    build->program =
        arena_printf(&build->command.arena, "%s/%.*s", build->folder, length ? length : 3, name);
    return file_make_folder(build->folder, error);
}

// Runs nvcc until it needs nothing more that warpsight can add. The inputs are those of a success.
static bool run_nvcc_with_amendments(BuildAmendments *amendments, const char *output, NvccRun *run,
                                     BuildInputs *inputs, Error *error) {
    for (bool again = true; again;) {
        shfree(inputs->paths);
        if (!build_run_nvcc(amendments->command, output, run, error)) return false;
        const char **files =
            run->status ? NULL : build_dependencies_find(amendments->command, run, inputs);
        again = run->status ? amend_for_errors(amendments, run->messages)
                            : amend_for_files(amendments, files);
        arrfree(files);
    }
    return true;
}

// What was said of removed names is kept with the program, and said at each run.
static const char *note_path(SourceBuild *build) {
    return arena_printf(&build->command.arena, "%s/.note", build->folder);
}

static void tell_each_line(SourceBuild *build, const char *text, size_t length) {
    for (char *rest = arena_strndup(&build->command.arena, text, length); rest;)
        build->listener->on_news(NEWS_STEP, 0, strsep(&rest, "\n"));
}

static void tell_and_keep_note(SourceBuild *build, const char *note) {
    unlink(note_path(build));
    if (!note) return;
    tell_each_line(build, note, strlen(note));
    FILE *file = fopen(note_path(build), "we");
    if (file) fputs(note, file), fclose(file);
}

static void repeat_kept_note(SourceBuild *build) {
    Bytes note;
    if (!file_map(note_path(build), &note, &(Error){0})) return;
    tell_each_line(build, (const char *)note.data, note.size);
    file_unmap(&note);
}

static bool compile_source(SourceBuild *build, const char *list, Error *error) {
    listener_tell(build->listener, NEWS_STEP, 0, "Building %s with nvcc.", build->source);
    BuildInputs inputs = {0};
    clock_gettime(CLOCK_REALTIME, &inputs.began);
    unlink(list);
    // Another run may be executing the old program.
    char *fresh = arena_printf(&build->command.arena, "%s/.new", build->folder);
    unlink(fresh);
    BuildAmendments amendments = {&build->command, .backend = build->backend};
    amend_for_source(&amendments, build->source);
    NvccRun run;
    if (!run_nvcc_with_amendments(&amendments, fresh, &run, &inputs, error)) return false;
    tell_and_keep_note(build, amendments_tell_names(&amendments, build->source));
    const char *options = amendments_tell_options(&amendments);
    if (options) build->listener->on_news(NEWS_STEP, 0, options);
    char *messages = build_messages_without_repeats(run.messages);
    build->listener->on_news(NEWS_TOOL_TEXT, 0, messages);
    free(messages);
    if (run.status) return build_messages_explain(run.messages, build->source, error);
    if (rename(fresh, build->program) != 0) {
        shfree(inputs.paths);
        return error_errno(error, "nvcc made no program of %s", build->source);
    }
    build_inputs_save(&inputs, list, build->listener->on_input);
    return true;
}

// The ranks of a job may all ask at once: one builds, and the others wait.
static bool bring_up_to_date(SourceBuild *build, Error *error) {
    int lock = open(build->folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0) return error_errno(error, "cannot open %s", build->folder);
    flock(lock, LOCK_EX);
    const char *list = arena_printf(&build->command.arena, "%s/.inputs", build->folder);
    bool is_kept = access(build->program, X_OK) == 0 &&
                   build_inputs_unchanged(list, build->listener->on_input);
    if (is_kept) repeat_kept_note(build);
    bool ready = is_kept || compile_source(build, list, error);
    close(lock);
    return ready;
}

// nvcc gives the file's path to a shell, and its name to tools that split at commas.
static bool nvcc_can_take_source(const char *source, Error *error) {
    char path[PATH_MAX];
    struct stat status;
    if (access(source, R_OK) != 0 || stat(source, &status) != 0 || !realpath(source, path))
        return error_errno(error, "cannot read %s", source);
    if (!S_ISREG(status.st_mode)) return error_set(error, "%s is not a file", source);
    static const char special[] = "$`\"\\";
    const char *unfit = strpbrk(source, special);
    if (unfit || (unfit = strpbrk(path, special)) || (unfit = strchr(basename(source), ',')))
        return error_set(error, "nvcc mishandles the %c in %s: rename it", *unfit, path);
    return true;
}

char *build_source(const RunRequest *request, const RunListener *listener, Error *error) {
    const char *source = request->words[0];
    const BackendOps *backend = request->backend;
    SourceBuild build = {.source = source, .backend = backend, .listener = listener};
    bool ready = nvcc_can_take_source(source, error) &&
                 build_command_make(&build.command, source, request->nvcc_flags, backend, error) &&
                 choose_cache_folder(&build, error) && bring_up_to_date(&build, error) &&
                 backend->can_run(build.program, source, error);
    char *program = ready ? xstrdup(build.program) : NULL;
    build_command_free(&build.command);
    return program;
}
