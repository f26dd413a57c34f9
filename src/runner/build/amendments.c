// Decides what to add to nvcc's command.
#include "runner/build/amendments.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/vec.h"
#include "machine/toolkit.h"
#include "runner/build/messages.h"
#include "version.h"

enum { HOPPER = 90 };

// -arch=sm_90a would compile everything a second time, for compute_90.
static bool target_hopper(BuildAmendments *amendments) {
    BuildCommand *command = amendments->command;
    if (amendments->hopper || !command->own_target || amendments->backend->sm_number() != HOPPER)
        return false;
    command->words[command->own_target] = "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]";
    return amendments->hopper = true;
}

static bool file_has_any(const char *path, const char *const *texts, size_t count) {
    Bytes file;
    if (!file_map(path, &file, &(Error){0})) return false;
    bool has = false;
    for (size_t i = 0; i < count && !has; i++)
        has = memmem(file.data, file.size, texts[i], strlen(texts[i])) != NULL;
    file_unmap(&file);
    return has;
}

// sm_90a has all that sm_90 has, so a wrong guess does no harm.
void amend_for_source(BuildAmendments *amendments, const char *source) {
    static const char *const signs[] = {"wgmma.", "setmaxnreg", "cutlass/", "cute/"};
    if (file_has_any(source, signs, COUNT_OF(signs))) target_hopper(amendments);
}

bool amend_for_files(BuildAmendments *amendments, const char *const *files) {
    static const char *const signs[] = {"__CUDA_ARCH_FEAT_SM90_ALL", "__CUDA_ARCH_SPECIFIC__"};
    arreach(file, files) {
        if (file_has_any(*file, signs, COUNT_OF(signs))) return target_hopper(amendments);
    }
    return false;
}

static bool add_option_once(BuildCommand *command, bool *added, const char *option) {
    if (*added) return false;
    build_command_add(command, option);
    return *added = true;
}

// By its file's name, since NVIDIA's wheels have no libNAME.so.
static bool link_toolkit_library(BuildAmendments *amendments, const char *link_name,
                                 const char *name) {
    BuildCommand *command = amendments->command;
    Arena *arena = &command->arena;
    char *path = toolkit_find_library(arena_printf(arena, "lib%s.so*", link_name));
    const char *option = path ? arena_printf(arena, "-l:%s", basename(path)) : NULL;
    bool is_new = option && !build_command_mentions(command, option);
    if (is_new) {
        int folder = (int)(basename(path) - path);
        build_command_add(command, arena_printf(arena, "-L%.*s", folder, path));
        build_command_add(command, arena_printf(arena, "-Xlinker=-rpath=%.*s", folder, path));
        build_command_add(command, option);
        amendments->libraries = arena_printf(arena, "%s, %s", amendments->libraries ?: "", name);
    }
    free(path);
    return is_new;
}

bool amend_for_errors(BuildAmendments *amendments, const char *messages) {
    BuildCommand *command = amendments->command;
    bool amended = removed_names_supply(&amendments->names, messages, command);
    if (build_messages_show(messages, SIGN_OF_HOPPER_ONLY)) amended |= target_hopper(amendments);
    const char *rest = messages;
    for (const VendorLibrary *library; (library = build_messages_next_library(&rest));)
        amended |= link_toolkit_library(amendments, library->link_name, library->name);
    if (build_messages_show(messages, "undefined reference to `nvrtc[A-Z]"))
        amended |= link_toolkit_library(amendments, "nvrtc", "NVRTC");
    if (build_messages_show(messages, "undefined reference to `(__)?nvJitLink"))
        amended |= link_toolkit_library(amendments, "nvJitLink", "nvJitLink");
    // nvcc links the device's runtime by itself.
    if (build_messages_show(messages, "requires separate compilation mode|"
                                      "Unresolved extern function '(cuda|__cudaCDP)") &&
        !build_command_has(command, "-rdc", "--relocatable-device-code"))
        amended |= add_option_once(command, &amendments->relocatable, "-rdc=true");
    if (build_messages_show(messages, "undefined reference to `cu[A-Z][A-Za-z0-9_]*'"))
        amended |= add_option_once(command, &amendments->driver, "-lcuda");
    if (build_messages_show(messages, "cannot find -lcuda\\>")) {
        char *stubs = file_installed_path(WARPSIGHT_PRIVATE_DIR "/stubs");
        amended |= add_option_once(command, &amendments->driver_stub,
                                   arena_printf(&command->arena, "-L%s", stubs));
        free(stubs);
    }
    return amended;
}

const char *amendments_tell_names(const BuildAmendments *amendments, const char *source) {
    if (!amendments->names) return NULL;
    Arena *arena = &amendments->command->arena;
    return arena_printf(arena,
                        "%s uses names that CUDA has removed, so nvcc was run again with a header "
                        "that supplies them. What replaces each:%s",
                        source, removed_names_list(amendments->names, arena));
}

const char *amendments_tell_options(const BuildAmendments *amendments) {
    Arena *arena = &amendments->command->arena;
    const char *const options[] = {
        amendments->libraries ? arena_printf(arena, "a link with%s", amendments->libraries + 1)
                              : NULL,
        amendments->relocatable ? "-rdc=true, for launches from kernels" : NULL,
        amendments->hopper ? "the target sm_90a, for instructions that only Hopper has" : NULL,
        amendments->driver ? "-lcuda, for the driver API" : NULL};
    const char *list = NULL;
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i]) list = list ? arena_printf(arena, "%s; %s", list, options[i]) : options[i];
    return list ? arena_printf(arena, "Added to nvcc's options: %s.", list) : NULL;
}
