// Finds the GPU code in each format of file that can hold some.
#include "binary/gpu_code.h"

#include <stdio.h>

#include "base/vec.h"
#include "binary/bytes.h"
#include "binary/cubin.h"
#include "binary/elf.h"

// All of a file's images together may expand to this, plus this many times its size.
enum { EXPANSION_ALLOWANCE = 256 << 20, MAX_EXPANSION = 256 };
enum { MAX_FALSE_STARTS = 64 };
// A member of an archive: offsets in its header.
enum { MEMBER_SIZE = 48, MEMBER_END = 58, MEMBER_HEADER = 60 };

static const char ARCHIVE_MAGIC[] = "!<arch>\n";

// Fat binaries, one after another, with zeros between them for alignment.
static bool read_fatbins(CodeModule **modules, Bytes bytes, Error *error) {
    for (size_t at = 0, length; at < bytes.size; at += length) {
        length = 1;
        if (!bytes.data[at]) continue;
        arrput(*modules, (CodeModule){0});
        Bytes rest = bytes_slice(bytes, at, bytes.size - at);
        if (!fatbin_images(rest, &arrlast(*modules).images, &length, error)) return false;
    }
    return true;
}

static void add_lone_image(GpuCode *code, Image image, Bytes bytes) {
    CodeModule module = {0};
    image.stored = bytes;
    image.size = bytes.size;
    arrput(module.images, image);
    arrput(code->modules, module);
}

static bool read_cubin(GpuCode *code, Bytes bytes, Error *error) {
    Image image = {.kind = CODE_SASS};
    if (!cubin_target(bytes, &image.target, error)) return false;
    add_lone_image(code, image, bytes);
    return true;
}

static void name_elf_format(GpuCode *code, const Elf *elf) {
    ElfSection interpreter;
    code->is_library =
        elf->header.e_type == ET_DYN && !elf_find_section(elf, ".interp", &interpreter);
    code->format = code->is_library ? "shared library" : "executable";
    if (elf->header.e_type == ET_REL) code->format = "object";
}

static bool read_fatbin_sections(CodeModule **modules, const Elf *elf, const char *name,
                                 Error *error) {
    for (size_t i = 0; i < elf->section_count; i++) {
        ElfSection section = elf_section(elf, i);
        if (strcmp(section.name, name) == 0 && !read_fatbins(modules, section.data, error))
            return false;
    }
    return true;
}

static bool read_host_elf(GpuCode *code, Bytes bytes, Error *error) {
    Elf elf;
    if (!elf_open(&elf, bytes, error)) return false;
    if (!code->format) name_elf_format(code, &elf);
    ptrdiff_t before = arrlen(code->modules);
    if (!read_fatbin_sections(&code->modules, &elf, ".nv_fatbin", error)) return false;
    bool linked = arrlen(code->modules) > before;
    return read_fatbin_sections(linked ? &code->link_inputs : &code->modules, &elf,
                                "__nv_relfatbin", error);
}

static bool read_archive(GpuCode *code, Bytes bytes, Error *error) {
    for (size_t at = strlen(ARCHIVE_MAGIC); at < bytes.size;) {
        if (!bytes_hold(bytes, at, MEMBER_HEADER))
            return error_set(error, "truncated archive: it ends inside a member's header");
        char header[MEMBER_HEADER + 1] = "", *end;
        memcpy(header, bytes.data + at, MEMBER_HEADER);
        uint64_t size = strtoull(header + MEMBER_SIZE, &end, 10);
        at += MEMBER_HEADER;
        if (end == header + MEMBER_SIZE || strcmp(header + MEMBER_END, "`\n") != 0 ||
            !bytes_hold(bytes, at, size))
            return error_set(error, "truncated or corrupt archive: bad member at byte %zu", at);
        Bytes member = bytes_slice(bytes, at, size);
        bool read = cubin_is(member) ? read_cubin(code, member, error)
                                     : !elf_is(member) || read_host_elf(code, member, error);
        if (!read)
            return error_prefix(error, "member %.*s", (int)strcspn(header + 1, "/ ") + 1, header);
        at += size + size % 2;
    }
    return true;
}

// Copies the operand of a directive that starts a line near the top of a PTX file.
static bool find_directive(Bytes bytes, const char *name, char operand[static 16]) {
    char top[8192] = "\n";
    memcpy(top + 1, bytes.data, bytes.size < sizeof top - 2 ? bytes.size : sizeof top - 2);
    for (const char *at = top; (at = strstr(at + 1, name));) {
        const char *before = at - 1;
        while (*before == ' ' || *before == '\t') before--;
        if (*before == '\n') return sscanf(at + strlen(name), " %15[0-9a-z_.]", operand) == 1;
    }
    return false;
}

static bool read_ptx(GpuCode *code, Bytes bytes) {
    char version[16], target[16];
    Target as_number;
    Image image = {.kind = CODE_PTX};
    if (!find_directive(bytes, ".version", version) || !target_parse(version, &as_number) ||
        !find_directive(bytes, ".target", target) || !target_parse(target, &image.target))
        return false;
    image.version = as_number.number;
    add_lone_image(code, image, bytes);
    return true;
}

static bool read_code_of_any_format(GpuCode *code, Bytes bytes, Error *error) {
    if (!bytes.size) return error_set(error, "the file is empty");
    if (cubin_is(bytes)) return code->format = "cubin", read_cubin(code, bytes, error);
    if (elf_is(bytes)) return read_host_elf(code, bytes, error);
    if (fatbin_is(bytes))
        return code->format = "fat binary", read_fatbins(&code->modules, bytes, error);
    code->is_library = bytes_start_with(bytes, ARCHIVE_MAGIC);
    if (code->is_library) return code->format = "static library", read_archive(code, bytes, error);
    if (bytes_start_with(bytes, "!<thin>\n"))
        return error_set(error, "a thin archive only names its objects: give one of those");
    code->format = "PTX";
    return read_ptx(code, bytes) ||
           error_set(error, "not an executable, library, object, cubin, fat binary or PTX file");
}

static bool check_expansion(const GpuCode *code, size_t file_size, Error *error) {
    uint64_t total = 0;
    arreach(module, code->modules) arreach(image, module->images) total += image->size;
    arreach(module, code->link_inputs) arreach(image, module->images) total += image->size;
    return total <= EXPANSION_ALLOWANCE + (uint64_t)MAX_EXPANSION * file_size ||
           error_set(error, "its GPU code would expand to over %d times the size of the file",
                     MAX_EXPANSION);
}

bool gpu_code_read(GpuCode *code, Bytes bytes, Error *error) {
    *code = (GpuCode){0};
    if (read_code_of_any_format(code, bytes, error) && check_expansion(code, bytes.size, error))
        return true;
    gpu_code_close(code);
    return false;
}

bool gpu_code_open(GpuCode *code, const char *path, Error *error) {
    Bytes file;
    *code = (GpuCode){0};
    if (!file_map(path, &file, error)) return false;
    if (gpu_code_read(code, file, error)) return code->file = file, true;
    file_unmap(&file);
    return error_prefix(error, "%s", path);
}

static void free_modules(CodeModule **modules) {
    arreach(module, *modules) arrfree(module->images);
    arrfree(*modules);
}

void gpu_code_close(GpuCode *code) {
    free_modules(&code->modules);
    free_modules(&code->link_inputs);
    file_unmap(&code->file);
}

// What starts like a fat binary and is none is other data.
static void search_data_for_fatbins(CodeModule **modules, Bytes data, int *false_starts) {
    while (*false_starts < MAX_FALSE_STARTS && (data = fatbin_search(data)).size) {
        CodeModule module = {0};
        size_t length;
        Error unused;
        if (fatbin_images(data, &module.images, &length, &unused)) {
            arrput(*modules, module);
        } else {
            arrfree(module.images);
            length = 1, ++*false_starts;
        }
        data = bytes_slice(data, length, data.size - length);
    }
}

bool gpu_code_find_embedded(GpuCode *code, Error *error) {
    if (!elf_is(code->file) || cubin_is(code->file)) return true;
    Elf elf;
    if (!elf_open(&elf, code->file, error)) return false;
    CodeModule *found = NULL;
    int false_starts = 0;
    if (!elf.section_count)
        search_data_for_fatbins(&found, code->file, &false_starts); // stripped of its table
    for (size_t i = 0; i < elf.section_count; i++) {
        ElfSection section = elf_section(&elf, i);
        if (strstr(section.name, "data"))
            search_data_for_fatbins(&found, section.data, &false_starts);
    }
    if (!found) return true;
    free_modules(&code->modules);
    free_modules(&code->link_inputs);
    code->modules = found;
    code->embedded = true;
    return check_expansion(code, code->file.size, error);
}

Target *gpu_code_targets(const GpuCode *code, CodeKind kind) {
    return code_modules_targets(code->modules, kind);
}

Target *code_modules_targets(const CodeModule *modules, CodeKind kind) {
    Target *targets = NULL;
    arreach(module, modules) arreach(image, module->images) {
        if (image->kind == kind) arrput(targets, image->target);
    }
    arrsort(targets, target_compare);
    size_t kept = 0;
    arreach(target, targets) {
        if (!kept || target_compare(target, &targets[kept - 1]) != 0) targets[kept++] = *target;
    }
    if (targets) arrsetlen(targets, kept);
    return targets;
}
