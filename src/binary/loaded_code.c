// Tells the kinds of GPU code in a program's memory apart, and takes one GPU's share.
#include "binary/loaded_code.h"

#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "binary/elf.h"
#include "binary/fatbin.h"

static bool starts_as_elf(const void *code) { return !strncmp(code, ELFMAG, SELFMAG); }

bool loaded_code_extent(const void *code, Bytes *bytes) {
    Bytes *fatbins = NULL;
    *bytes = (Bytes){code, 0};
    if (!code) return false;
    if (ptx_starts_with(*(const char *)code))
        bytes->size = strlen(code) + 1;
    else if (starts_as_elf(code))
        *bytes = elf_in_memory(code);
    else if (!fatbin_unwrap(code, &fatbins, &(Error){0}))
        return false;
    else if (fatbins->data == code)
        *bytes = *fatbins;
    arrfree(fatbins);
    return true;
}

// Empty if there is none. The caller frees the data.
static Bytes unpack_chosen_image(Bytes fatbin, CodeKind kind, int gpu) {
    Image *images = NULL;
    fatbin_images(fatbin, &images, NULL, &(Error){0});
    const Image *image = image_choose(images, kind, gpu);
    Error ignored;
    Bytes bytes = {0};
    if (image && (bytes.data = image_unpack(image, &ignored))) bytes.size = image->size;
    arrfree(images);
    return bytes;
}

// Returns its cubin, whose data the caller frees.
static Bytes unpack_fat_binaries(const void *code, int gpu, char ***texts) {
    Bytes *fatbins = NULL;
    if (!fatbin_unwrap(code, &fatbins, &(Error){0})) return (Bytes){0};
    arreach(fatbin, fatbins) {
        char *text = (char *)unpack_chosen_image(*fatbin, CODE_PTX, gpu).data;
        if (text) arrput(*texts, text);
    }
    Bytes cubin = unpack_chosen_image(*fatbins, CODE_SASS, gpu);
    arrfree(fatbins);
    return cubin;
}

Bytes loaded_code_with_ptx(const void *code, int gpu) {
    char **texts = NULL;
    Bytes cubin = {0};
    if (ptx_starts_with(*(const char *)code))
        arrput(texts, xstrdup(code));
    else
        cubin = starts_as_elf(code) ? elf_in_memory(code) : unpack_fat_binaries(code, gpu, &texts);
    if (!texts && cubin.size) texts = cubin_ptx_texts(cubin);
    // Nothing here reads the machine code of cards before Volta.
    enum { VOLTA = 70 };
    Bytes whole = texts ? cubin_with_ptx(gpu < VOLTA ? (Bytes){0} : cubin, texts) : (Bytes){0};
    if (cubin.data != code) free((void *)cubin.data);
    arreach(text, texts) free(*text);
    arrfree(texts);
    return whole;
}
