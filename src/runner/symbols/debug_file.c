// Finds separate debug files where GDB does. libdw's own search would go on to the network.
#include "runner/symbols/debug_file.h"

#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

static bool has_checksum(const char *path, GElf_Word checksum) {
    Bytes file;
    Error absent;
    if (!file_map(path, &file, &absent)) return false;
    bool same = crc32_z(0, file.data, file.size) == checksum;
    file_unmap(&file);
    return same;
}

// The file that .gnu_debuglink names. One that is left from another build is passed over.
static char *find_linked_file(const char *path, const char *link, GElf_Word checksum) {
    static const struct {
        const char *root, *below;
    } places[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    char *real = file_resolve(path), *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        found = xasprintf("%s%.*s%s%s", places[i].root, (int)(basename(real) - real), real,
                          places[i].below, link);
        if (!has_checksum(found, checksum)) free(found), found = NULL;
    }
    free(real);
    return found;
}

static int open_separate_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum,
                              char **found) {
    int file = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    if (file >= 0 || !link) return file;
    *found = find_linked_file(path, link, checksum);
    return *found ? open(*found, O_RDONLY | O_CLOEXEC) : -1;
}

Dwfl_Module *debug_file_open(const char *path, Dwfl **session) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = open_separate_file,
                                             .section_address = dwfl_offline_section_address};
    *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, 0, true);
    dwfl_report_end(*session, NULL, NULL);
    return module;
}
