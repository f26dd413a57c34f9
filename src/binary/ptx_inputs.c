// See ptx_inputs.h.
#include "binary/ptx_inputs.h"

#include <ar.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/bytes.h"
#include "binary/cubin.h"
#include "binary/cubin_ptx.h"
#include "binary/elf.h"
#include "binary/fatbin.h"

static void add_texts_of_cubin(Bytes cubin, PtxInput *found) {
    char **texts = cubin_ptx_texts(cubin);
    arreach(text, texts) arrput(found->texts, *text);
    arrfree(texts);
}

static void add_texts_of_images(const Image *images, int gpu, bool optimises, PtxInput *found) {
    arreach(image, images) {
        if (optimises && image->kind == CODE_OTHER) return (void)(found->is_for_optimiser = true);
    }
    const Image *image =
        image_choose(images, CODE_PTX, gpu) ?: image_choose(images, CODE_SASS, gpu);
    char *code = image ? image_unpack(image, &(Error){0}) : NULL;
    if (code && image->kind == CODE_PTX) return (void)arrput(found->texts, code);
    if (code) add_texts_of_cubin((Bytes){(uint8_t *)code, image->size}, found);
    free(code);
}

static void add_texts_of_fatbins(Bytes file, int gpu, bool optimises, PtxInput *found) {
    for (Bytes rest = fatbin_search(file); rest.size;) {
        Image *images = NULL;
        size_t length;
        if (fatbin_images(rest, &images, &length, &(Error){0}))
            add_texts_of_images(images, gpu, optimises, found);
        else
            length = 1;
        arrfree(images);
        rest = fatbin_search(bytes_slice(rest, length, rest.size - length));
    }
}

PtxInput ptx_of_link_input(Bytes input, int gpu, bool optimises) {
    PtxInput found = {0};
    if (cubin_is(input))
        add_texts_of_cubin(input, &found);
    else if (elf_is(input) || fatbin_is(input) || bytes_start_with(input, ARMAG))
        add_texts_of_fatbins(input, gpu, optimises, &found);
    else if (input.size && ptx_starts_with((char)input.data[0]))
        arrput(found.texts, xasprintf("%.*s", (int)input.size, input.data));
    else
        found.is_for_optimiser = true;
    return found;
}
