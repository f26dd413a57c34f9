// The driver's linker. It gathers the PTX of its inputs into one image, which the software device
// links when that is loaded.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "binary/ptx_inputs.h"
#include "cuda/common/library.h"
#include "device/objects/library_code.h"

typedef struct CUlinkState_st {
    JitOptions options; // their values are the program's, which keeps them as long as this
    char **texts;       // a vector
    Bytes image;
    bool has_archive; // of whose members a linker takes only those that it needs
} LinkState;

static Status create_link(JitOptions options, LinkState **state) {
    TRY(jit_options_check(options));
    TRY(PUT(state, handle_new(HANDLE_LINK, sizeof **state)));
    size_t bytes = options.count * sizeof *options.names;
    options.names = bytes ? memcpy(xmalloc(bytes), options.names, bytes) : NULL;
    (*state)->options = options;
    return STATUS_OK;
}

static Status add_link_input(LinkState *state, CUjitInputType type, Bytes bytes) {
    if (type == CU_JIT_INPUT_NVVM)
        return status_unsupported("NVVM's code as an input of the driver's linker");
    if (type >= CU_JIT_NUM_INPUT_TYPES) return UNKNOWN_ENUM("a CUjitInputType", type);
    PtxInput found = ptx_of_link_input(bytes, model_sm_number(platform.model), false);
    if (found.is_for_optimiser)
        return jit_options_answer(
            state->options, FAIL(cudaErrorInvalidKernelImage, NULL, "the input is not GPU code"));
    if (!found.texts && type != CU_JIT_INPUT_LIBRARY)
        return status_unsupported(
            "linking code that has no PTX (build it with -lineinfo, or for compute_NN)");
    Status refusal =
        type == CU_JIT_INPUT_PTX ? library_code_check_syntax(found.texts[0]) : STATUS_OK;
    if (refusal) {
        arreach(text, found.texts) free(*text);
        arrfree(found.texts);
        return jit_options_answer(state->options, refusal);
    }
    state->has_archive |= type == CU_JIT_INPUT_LIBRARY;
    arreach(text, found.texts) arrput(state->texts, *text);
    arrfree(found.texts);
    return STATUS_OK;
}

static Status add_link_data(LinkState *state, CUjitInputType type, const void *data, size_t size) {
    TRY(handle_check(state, HANDLE_LINK) ?: REQUIRE(data && size));
    return add_link_input(state, type, (Bytes){data, size});
}

static Status add_link_file(LinkState *state, CUjitInputType type, const char *path) {
    Bytes bytes;
    TRY(handle_check(state, HANDLE_LINK) ?: library_read_file(path, &bytes));
    Status status = add_link_input(state, type, bytes);
    free((void *)bytes.data);
    return status;
}

static Status complete_link(LinkState *state, const void **image, size_t *size) {
    TRY(handle_check(state, HANDLE_LINK) ?: NEEDS_PLACE(image));
    free((void *)state->image.data);
    if (!state->texts)
        arrput(state->texts, xstrdup(".version 6.3\n.target sm_50\n.address_size 64\n"));
    state->image = cubin_with_ptx((Bytes){0}, state->texts);
    TRY(jit_options_answer(state->options,
                           library_code_check_links(state->image.data, state->has_archive)));
    *image = state->image.data;
    if (size) *size = state->image.size;
    return STATUS_OK;
}

static Status destroy_link(LinkState *state) {
    TRY(handle_check(state, HANDLE_LINK));
    handle_forget(state);
    arreach(text, state->texts) free(*text);
    arrfree(state->texts);
    free((void *)state->options.names);
    free((void *)state->image.data);
    free(state);
    return STATUS_OK;
}

DRIVER_API(cuLinkCreate_v2,
           (unsigned count, const CUjit_option *names, void **values, LinkState **state),
           create_link((JitOptions){count, names, values}, state));
// An input's name and its own options follow.
DRIVER_OBJECT_API(cuLinkAddData_v2,
                  (LinkState * state, CUjitInputType type, const void *data, size_t size),
                  add_link_data(state, type, data, size));
DRIVER_OBJECT_API(cuLinkAddFile_v2, (LinkState * state, CUjitInputType type, const char *path),
                  add_link_file(state, type, path));
DRIVER_OBJECT_API(cuLinkComplete, (LinkState * state, const void **image, size_t *size),
                  complete_link(state, image, size));
DRIVER_QUERY_API(cuLinkDestroy, (LinkState * state), destroy_link(state));
DRIVER_SYNONYM(cuLinkCreate, cuLinkCreate_v2);
DRIVER_SYNONYM(cuLinkAddData, cuLinkAddData_v2);
DRIVER_SYNONYM(cuLinkAddFile, cuLinkAddFile_v2);
