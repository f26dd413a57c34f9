// Parses the image that a kernel came from, keeping only the latest, since a library's are large.
#include "collector/kernels/kernel_code.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "collector/kernels/loaded_images.h"

typedef struct {
    Bytes bytes;
    PtxModule **modules; // a vector
} KernelImage;

static KernelImage latest;
static uint32_t latest_number;

static int sm_number_of_device(CUdevice device) {
    int major = 0, minor = 0;
    driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return 10 * major + minor;
}

static const KernelImage *kernel_code_image(const KernelLaunch *launch) {
    uint32_t number = loaded_image_of(launch);
    if (number == latest_number) return &latest;
    arreach(module, latest.modules) ptx_free(*module);
    arrfree(latest.modules);
    free((void *)latest.bytes.data);
    latest_number = number;
    int gpu = sm_number_of_device((CUdevice)launch->sample.device);
    latest.bytes = number ? loaded_image_with_ptx(number, gpu) : (Bytes){0};
    char **texts = latest.bytes.size ? cubin_ptx_texts(latest.bytes) : NULL;
    arreach(text, texts) {
        PtxModule *module = ptx_parse(*text, strlen(*text), &(Error){0});
        if (module) arrput(latest.modules, module);
        free(*text);
    }
    arrfree(texts);
    return &latest;
}

Bytes kernel_code_bytes(const KernelLaunch *launch) { return kernel_code_image(launch)->bytes; }

static bool is_among_names(const char **names, const char *name) {
    arreach(other, names) if (!strcmp(*other, name)) return true;
    return false;
}

// A function of the program's, or a variable that holds an address, may lead to any.
static bool names_lead_further(const char **names) {
    arreach(module, latest.modules) {
        for (uint32_t i = 0; i < (*module)->function_count; i++)
            if (is_among_names(names, (*module)->functions[i].name)) return true;
        for (uint32_t i = 0; i < (*module)->variable_count; i++) {
            const PtxVariable *variable = &(*module)->variables[i];
            if (variable->relocation_count && is_among_names(names, variable->name)) return true;
        }
    }
    return false;
}

static char **variables_of_kernel(const PtxBody *body) {
    const char **names = ptx_named_symbols(body);
    bool all = names_lead_further(names);
    char **variables = NULL;
    arreach(module, latest.modules) {
        for (uint32_t i = 0; i < (*module)->variable_count; i++) {
            const PtxVariable *variable = &(*module)->variables[i];
            if ((variable->space == PTX_GLOBAL || variable->space == PTX_CONST) &&
                !variable->relocation_count && (all || is_among_names(names, variable->name)))
                arrput(variables, xstrdup(variable->name));
        }
    }
    arrfree(names);
    return variables;
}

static KernelFacts *read_kernel_facts(PtxModule *module, PtxFunction *kernel) {
    const PtxBody *body = ptx_body(module, kernel, &(Error){0});
    if (!body) return NULL;
    KernelFacts *facts = xcalloc(1, sizeof *facts);
    facts->parameters = ptx_parameter_spans(kernel);
    arreach(span, facts->parameters) facts->argument_bytes = span->offset + span->bytes;
    facts->is_steered_by_arguments = ptx_is_steered_by_arguments(kernel, body, &facts->steering);
    if (!facts->is_steered_by_arguments) facts->variables = variables_of_kernel(body);
    facts->uses_textures = ptx_uses_textures(body);
    return facts;
}

static KernelFacts *find_kernel_facts(const KernelLaunch *launch) {
    PtxModule **modules = kernel_code_image(launch)->modules;
    arreach(module, modules) {
        for (uint32_t i = 0; i < (*module)->function_count; i++) {
            PtxFunction *function = &(*module)->functions[i];
            if (function->kernel && !strcmp(function->name, launch->symbol))
                return read_kernel_facts(*module, function);
        }
    }
    return NULL;
}

const KernelFacts *kernel_code_facts(const KernelLaunch *launch) {
    static struct {
        uint64_t key; // an image and a symbol
        KernelFacts *value;
    } * known;
    uint64_t key = pair_key(loaded_image_of(launch), launch->sample.kernel);
    if (hmgeti(known, key) < 0) {
        KernelFacts *facts = find_kernel_facts(launch);
        hmput(known, key, facts);
    }
    return hmget(known, key);
}

static bool copy_packed_arguments(const KernelLaunch *launch, uint8_t *arguments, size_t most) {
    Bytes packed = kernel_launch_packed_arguments(launch);
    if (packed.data) memcpy(arguments, packed.data, packed.size < most ? packed.size : most);
    return packed.data || !most;
}

uint8_t *kernel_code_arguments(const KernelLaunch *launch, const KernelFacts *facts) {
    uint8_t *arguments = xcalloc(facts->argument_bytes + 1, 1);
    bool whole =
        launch->parameters || copy_packed_arguments(launch, arguments, facts->argument_bytes);
    for (size_t i = 0; launch->parameters && whole && i < arrlenu(facts->parameters); i++) {
        whole = launch->parameters[i];
        if (whole)
            memcpy(arguments + facts->parameters[i].offset, launch->parameters[i],
                   facts->parameters[i].bytes);
    }
    return whole ? arguments : (free(arguments), NULL);
}
