// Fat binaries. NVIDIA documents only the wrapper; the rest is as nvcc 12 and 13 write it.
#include "binary/fatbin.h"

#include <ctype.h>
#include <inttypes.h>
#include <lz4.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/bytes.h"

static const uint32_t FATBIN_MAGIC = 0xba55ed50, WRAPPER_MAGIC = 0x466243b1;

// Offsets, in the header of the fat binary and in that of each entry.
enum { HEADER_LENGTH = 6, HEADER_BODY_LENGTH = 8, HEADER_MIN = 16 };
enum {
    ENTRY_KIND = 0,
    ENTRY_HEADER_LENGTH = 4,
    ENTRY_PADDED_LENGTH = 8,
    ENTRY_PACKED_LENGTH = 16,
    ENTRY_MINOR = 24,
    ENTRY_MAJOR = 26,
    ENTRY_TARGET = 28,
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_LENGTH = 56,
    ENTRY_MIN = 48,
};
enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum {
    FLAG_DEBUG = 0x2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_ARCHITECTURE_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000,
};

typedef struct {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *linked_from; // in version 2; ends with NULL
} Wrapper;

bool fatbin_is(Bytes bytes) { return bytes_number(bytes, 0, 4) == FATBIN_MAGIC; }

Bytes fatbin_search(Bytes bytes) {
    static const uint8_t start[] = {0x50, 0xed, 0x55, 0xba, 1, 0, HEADER_MIN, 0};
    const uint8_t *at = bytes.size ? memmem(bytes.data, bytes.size, start, sizeof start) : NULL;
    return at ? (Bytes){at, bytes.size - (size_t)(at - bytes.data)} : (Bytes){0};
}

// The header ends with the options for ptxas.
static int most_registers_in(Bytes header) {
    static const char option[] = "maxrregcount";
    const uint8_t *at = memmem(header.data, header.size, option, sizeof option - 1);
    int most = 0;
    for (size_t i = at ? (size_t)(at - header.data) + sizeof option : header.size;
         i < header.size && isdigit(header.data[i]) && most <= UINT8_MAX; i++)
        most = 10 * most + header.data[i] - '0';
    return most;
}

static bool read_fatbin_entry(Bytes header, Bytes payload, Image *image, Error *error) {
    uint64_t kind = bytes_number(header, ENTRY_KIND, 2);
    uint64_t flags = bytes_number(header, ENTRY_FLAGS, 8);
    uint64_t target = bytes_number(header, ENTRY_TARGET, 4);
    *image = (Image){
        .kind = kind == KIND_CUBIN ? CODE_SASS : (kind == KIND_PTX ? CODE_PTX : CODE_OTHER),
        .target.number = (int)target,
        .version =
            (int)(bytes_number(header, ENTRY_MAJOR, 2) * 10 + bytes_number(header, ENTRY_MINOR, 2)),
        .debug = flags & FLAG_DEBUG,
        .most_registers = most_registers_in(header),
        .stored = payload,
        .size = payload.size,
    };
    if (target > 999 || (target < 10 && image->kind != CODE_OTHER))
        return error_set(error, "corrupt fat binary: code for sm_%" PRIu64, target);
    if (flags & FLAG_FAMILY_SPECIFIC) image->target.suffix = 'f';
    if (flags & FLAG_ARCHITECTURE_SPECIFIC) image->target.suffix = 'a';
    if (!(flags & (FLAG_LZ4 | FLAG_ZSTD))) return true;

    image->packing = flags & FLAG_ZSTD ? PACKING_ZSTD : PACKING_LZ4;
    image->stored.size = bytes_number(header, ENTRY_PACKED_LENGTH, 4);
    image->size = bytes_number(header, ENTRY_UNPACKED_LENGTH, 8);
    if (image->stored.size > payload.size)
        return error_set(error, "corrupt fat binary: packed code is longer than its entry");
    if (image->size > FATBIN_MAX_IMAGE_BYTES || image->stored.size > FATBIN_MAX_IMAGE_BYTES)
        return error_set(error, "the code for %s would expand to %zu bytes; the limit is 1 GiB",
                         target_name(image->target, image->kind).text, image->size);
    return true;
}

bool fatbin_images(Bytes bytes, Image **images, size_t *length, Error *error) {
    if (!fatbin_is(bytes)) return error_set(error, "corrupt fat binary: wrong magic number");
    uint64_t at = bytes_number(bytes, HEADER_LENGTH, 2);
    uint64_t body = bytes_number(bytes, HEADER_BODY_LENGTH, 8);
    if (at < HEADER_MIN || !bytes_hold(bytes, at, body))
        return error_set(error, "truncated or corrupt fat binary: it is shorter than it says");
    bytes.size = at + body;
    if (length) *length = bytes.size;
    while (at < bytes.size) {
        uint64_t header = bytes_number(bytes, at + ENTRY_HEADER_LENGTH, 4);
        uint64_t payload = bytes_number(bytes, at + ENTRY_PADDED_LENGTH, 8);
        if (header < ENTRY_MIN || !bytes_hold(bytes, at + header, payload))
            return error_set(error, "corrupt fat binary: bad entry at byte %" PRIu64, at);
        Image image;
        if (!read_fatbin_entry(bytes_slice(bytes, at, header),
                               bytes_slice(bytes, at + header, payload), &image, error))
            return false;
        arrput(*images, image);
        at += header + payload;
    }
    return true;
}

// In a program's memory there is no bound but the one that the header gives.
static bool add_loaded_fatbin(const void *start, Bytes **fatbins, Error *error) {
    Bytes fatbin = {start, start ? HEADER_MIN : 0};
    if (!fatbin_is(fatbin)) return error_set(error, "not a fat binary: wrong magic number");
    fatbin.size =
        bytes_number(fatbin, HEADER_LENGTH, 2) + bytes_number(fatbin, HEADER_BODY_LENGTH, 8);
    arrput(*fatbins, fatbin);
    return true;
}

bool fatbin_unwrap(const void *wrapper, Bytes **fatbins, Error *error) {
    if (bytes_number((Bytes){wrapper, wrapper ? 4 : 0}, 0, 4) != WRAPPER_MAGIC)
        return add_loaded_fatbin(wrapper, fatbins, error);
    const Wrapper *known = wrapper;
    if (known->version != 1 && known->version != 2)
        return error_set(error, "fat binary wrapper of unknown version %u", known->version);
    if (!add_loaded_fatbin(known->fatbin, fatbins, error)) return false;
    if (known->version == 2)
        for (const void *const *part = known->linked_from; part && *part; part++)
            if (!add_loaded_fatbin(*part, fatbins, error)) return false;
    return true;
}

static bool decompress_image(const Image *image, void *out) {
    Bytes in = image->stored;
    switch (image->packing) {
    case PACKING_ZSTD: return ZSTD_decompress(out, image->size, in.data, in.size) == image->size;
    case PACKING_LZ4:
        return LZ4_decompress_safe((const char *)in.data, out, (int)in.size, (int)image->size) ==
               (int)image->size;
    default: memcpy(out, in.data, in.size); return true;
    }
}

void *image_unpack(const Image *image, Error *error) {
    TargetName name = target_name(image->target, image->kind);
    char *out = malloc(image->size + 1);
    if (!out) return error_errno(error, "cannot unpack the code for %s", name.text), NULL;
    out[image->size] = '\0';
    if (decompress_image(image, out)) return out;
    free(out);
    error_set(error, "corrupt fat binary: the code for %s does not decompress", name.text);
    return NULL;
}

// Of equal numbers, the code that may use most of the GPU: 'a', then 'f'.
static int target_preference(Target target) {
    return target.number * 4 + (target.suffix == 'a') * 2 + (target.suffix == 'f');
}

const Image *image_choose(const Image *images, CodeKind kind, int gpu) {
    const Image *best = NULL;
    arreach(image, images) {
        if (image->kind != kind || !target_runs_on(image->target, kind, gpu)) continue;
        if (!best || target_preference(image->target) > target_preference(best->target))
            best = image;
    }
    return best;
}
