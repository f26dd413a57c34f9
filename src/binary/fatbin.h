// Fat binaries: nvcc's container for one module's SASS and PTX, for any number of targets.
#pragma once

#include "base/file.h"
#include "binary/target.h"

// The most that one image may expand to.
enum { FATBIN_MAX_IMAGE_BYTES = 1 << 30 };

typedef enum { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD } Packing;

// One cubin or PTX text. It points into the fat binary, and costs nothing until it is unpacked.
typedef struct {
    CodeKind kind;
    Target target;
    int version;        // of the PTX ISA: 90 for 9.0
    bool debug;         // built with -G
    int most_registers; // from -maxrregcount, or 0
    Packing packing;
    Bytes stored;
    size_t size; // unpacked
} Image;

bool fatbin_is(Bytes bytes);
// The bytes from the first place that starts like a fat binary; none if there is no such place.
Bytes fatbin_search(Bytes bytes);

// Appends the images of the fat binary that `bytes` starts with to a vector. `length`, unless it is
// NULL, gets the number of bytes that the fat binary takes.
bool fatbin_images(Bytes bytes, Image **images, size_t *length, Error *error);

// The fat binaries behind the wrapper that a running program passes to __cudaRegisterFatBinary,
// appended to a vector. The first is the program's own. With -rdc=true that one holds the linked
// SASS alone, and those that it was linked from follow it, with the PTX. Given a bare fat binary,
// as cuModuleLoadData is, it appends just that.
bool fatbin_unwrap(const void *wrapper, Bytes **fatbins, Error *error);

// The image's `size` bytes, and a NUL after them; PTX may end before `size`. The caller frees them.
void *image_unpack(const Image *image, Error *error);

// The image of a kind that the driver would take for a GPU (90, say): the newest that can run
// there. NULL if there is none.
const Image *image_choose(const Image *images, CodeKind kind, int gpu);
