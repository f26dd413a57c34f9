// How much more memory Linux will give this process, by /proc, its cgroups and its resource limits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HOST_UNLIMITED (UINT64_C(1) << 62)

typedef struct {
    char *folder;
    bool is_v1;
} MemoryCgroup;

typedef struct {
    char *root;            // goes before every path: "" for the real files
    MemoryCgroup *cgroups; // a vector: the process's own, and each above it that is mounted
} HostFiles;

HostFiles host_files_find(const char *root);

typedef enum { HOST_LIMIT_MACHINE, HOST_LIMIT_CGROUP, HOST_LIMIT_SETTING } HostLimit;

typedef struct {
    uint64_t bytes; // HOST_UNLIMITED if no file says
    HostLimit limit;
} HostAvailable;

// What the process can still touch before something is swapped or killed. The page cache counts as
// available, since Linux takes it back first.
HostAvailable host_available_bytes(const HostFiles *files);
// What it can still map, touched or not: under `ulimit -v` and `-d`, and where the machine does not
// overcommit. Otherwise HOST_UNLIMITED.
uint64_t host_mappable_bytes(const HostFiles *files);
// What `ulimit -v` alone leaves, which is all that limits a mapping that cannot be accessed.
uint64_t host_address_bytes(const HostFiles *files);
// What it holds now.
uint64_t host_resident_bytes(const HostFiles *files);

static inline uint64_t bytes_left(uint64_t bytes, uint64_t taken) {
    return bytes > taken ? bytes - taken : 0;
}
