// The CUDA toolkits on this machine, and the flags that make nvcc build for its GPUs.
#include "machine/toolkit.h"

#include <glob.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/vec.h"
#include "version.h"

// The folder above the one that holds a file.
static char *grandparent_folder(const char *path) {
    char *folder = xstrdup(path);
    for (int up = 0; up < 2 && strrchr(folder, '/'); up++) *strrchr(folder, '/') = '\0';
    return folder;
}

// Links are resolved because nvcc looks for its headers beside the name that it was run by. A link
// to a program of another name is a wrapper, such as ccache, which needs the link's name.
static void add_toolkit_of_nvcc(Toolkit **toolkits, const char *origin, char *candidate) {
    char *found = file_find_program(candidate);
    char *nvcc = found ? realpath(found, NULL) : NULL;
    if (nvcc && strcmp(basename(nvcc), "nvcc") != 0) free(nvcc), nvcc = xstrdup(found);
    free(found);
    free(candidate);
    arreach(known, *toolkits) {
        if (nvcc && strcmp(known->nvcc, nvcc) == 0) free(nvcc), nvcc = NULL;
    }
    if (nvcc)
        arrput(*toolkits,
               ((Toolkit){.root = grandparent_folder(nvcc), .nvcc = nvcc, .origin = origin}));
}

static void add_toolkit_at(Toolkit **toolkits, const char *origin, const char *root) {
    if (root && *root) add_toolkit_of_nvcc(toolkits, origin, xasprintf("%s/bin/nvcc", root));
}

Toolkit *toolkit_list(void) {
    Toolkit *toolkits = NULL;
    add_toolkit_at(&toolkits, "CUDA_HOME", getenv("CUDA_HOME"));
    add_toolkit_at(&toolkits, "CUDA_PATH", getenv("CUDA_PATH"));
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        if (length) add_toolkit_of_nvcc(&toolkits, "PATH", xasprintf("%.*s/nvcc", length, folder));
        folder += length + (folder[length] == ':');
    }
    add_toolkit_at(&toolkits, "NVIDIA's wheels", getenv(WHEEL_TOOLKIT_VARIABLE));
    const char *sysroot = getenv("WARPSIGHT_SYSROOT");
    if (sysroot && *sysroot) return toolkits; // the usual places are not that machine's
    size_t named = arrlenu(toolkits);
    // Before the usual places, since it was fetched only because they had nothing new enough.
    add_toolkit_of_nvcc(&toolkits, "warpsight's installation",
                        file_installed_path(WARPSIGHT_PRIVATE_DIR "/cuda/bin/nvcc"));
    add_toolkit_at(&toolkits, "the usual place", "/usr/local/cuda");
    add_toolkit_at(&toolkits, "the usual place", "/opt/cuda");
    add_toolkit_at(&toolkits, "warpsight's build", WARPSIGHT_CUDA_ROOT);
    for (size_t i = named; i < arrlenu(toolkits); i++) toolkits[i].is_fallback = true;
    return toolkits;
}

void toolkit_list_free(Toolkit *toolkits) {
    arreach(toolkit, toolkits) free(toolkit->root), free(toolkit->nvcc);
    arrfree(toolkits);
}

char *toolkit_find_nvcc(Error *error) {
    Toolkit *toolkits = toolkit_list();
    char *nvcc = toolkits ? xstrdup(toolkits->nvcc) : NULL;
    toolkit_list_free(toolkits);
    if (!nvcc)
        error_set(error, "nvcc was not found: install the CUDA toolkit, and put its bin folder on "
                         "the PATH or set CUDA_HOME. If warpsight came from pip, its extra [nvcc] "
                         "is enough");
    return nvcc;
}

char *toolkit_find_library(const char *pattern) {
    Toolkit *toolkits = toolkit_list();
    char *path = NULL;
    for (ptrdiff_t i = 0; i < arrlen(toolkits) && !path; i++) {
        char *wanted = xasprintf("%s/lib{64,}/%s", toolkits[i].root, pattern);
        glob_t found;
        if (glob(wanted, GLOB_BRACE, NULL, &found) == 0) path = xstrdup(found.gl_pathv[0]);
        globfree(&found);
        free(wanted);
    }
    toolkit_list_free(toolkits);
    return path;
}

int toolkit_version(const char *nvcc) {
    Error unused;
    int status, version = UNKNOWN(int);
    char *output = process_output((const char *[]){nvcc, "--version", NULL}, &status, &unused);
    char *at = output ? strstr(output, "release ") : NULL;
    if (at) {
        version = (int)(strtoul(at + strlen("release "), &at, 10) % 1000 * 1000);
        if (*at == '.') version += (int)(strtoul(at + 1, NULL, 10) % 100 * 10);
    }
    free(output);
    return version;
}

// The oldest compute capability (90 for 9.0) that is newer than `than`, or 0.
static int next_newer_capability(const Gpu *gpus, int than) {
    int next = 0;
    arreach(gpu, gpus) {
        int number = gpu->major * 10 + gpu->minor;
        if (number > than && (!next || number < next)) next = number;
    }
    return next;
}

char **toolkit_gencode(const Gpu *gpus) {
    char **words = NULL;
    for (int number = next_newer_capability(gpus, 0); number;
         number = next_newer_capability(gpus, number)) {
        arrput(words, xstrdup("-gencode"));
        arrput(words, xasprintf("arch=compute_%d,code=sm_%d", number, number));
        if (next_newer_capability(gpus, number)) continue;
        arrput(words, xstrdup("-gencode"));
        arrput(words, xasprintf("arch=compute_%d,code=compute_%d", number, number));
    }
    return words;
}

void toolkit_gencode_free(char **words) {
    arreach(word, words) free(*word);
    arrfree(words);
}
