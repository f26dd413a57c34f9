// See hash.h.
#include "base/hash.h"

#include <sys/stat.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return hash;
}

uint64_t hash_file_status(uint64_t hash, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return hash;
    const int64_t parts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return hash_bytes(hash, parts, sizeof parts);
}
