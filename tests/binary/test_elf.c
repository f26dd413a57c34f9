// The ELF reader, on this very program.
#include "unit.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/elf.h"

static int open_self(void **state) {
    static Elf elf;
    Bytes bytes;
    Error error;
    *state = &elf;
    return !file_map("/proc/self/exe", &bytes, &error) || !elf_open(&elf, bytes, &error);
}

static ElfSymbol find_symbol(const Elf *elf, uint32_t table, const char *name) {
    ElfSymbols symbols = elf_symbols(elf, table);
    size_t index = 0;
    while (index < symbols.count && strcmp(elf_symbol(&symbols, index).name, name) != 0) index++;
    return elf_symbol(&symbols, index);
}

static void symbols_are_where_the_loader_put_them(void **state) {
    ElfSymbol local = find_symbol(*state, SHT_SYMTAB, "open_self");
    ElfSymbol global = find_symbol(*state, SHT_SYMTAB, "elf_open");
    assert_true(local.defined && local.type == STT_FUNC);
    assert_int_equal(global.address - local.address, (uintptr_t)elf_open - (uintptr_t)open_self);
    ElfSymbol imported = find_symbol(*state, SHT_DYNSYM, "_cmocka_run_group_tests");
    assert_true(*imported.name && !imported.defined);
}

static void needed_libraries(void **state) {
    const char **needed = elf_needed(*state);
    int found = 0;
    arreach(name, needed) found += text_starts_with(*name, "libcmocka.so");
    assert_int_equal(found, 1);
    arrfree(needed);
}

static void a_section_past_the_end_is_refused(void **state) {
    const Elf *self = *state;
    Elf elf;
    Error error;
    assert_false(elf_open(&elf, (Bytes){self->bytes.data, self->bytes.size - 1}, &error));
    assert_false(elf_open(&elf, (Bytes){self->bytes.data, 63}, &error));
    uint8_t *copy = memcpy(xmalloc(self->bytes.size), self->bytes.data, self->bytes.size);
    ((Elf64_Shdr *)(copy + self->header.e_shoff))[1].sh_offset = UINT64_MAX;
    assert_false(elf_open(&elf, (Bytes){copy, self->bytes.size}, &error));
    assert_non_null(strstr(error.message, "section 1"));
    free(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_where_the_loader_put_them),
        cmocka_unit_test(needed_libraries),
        cmocka_unit_test(a_section_past_the_end_is_refused),
    };
    return cmocka_run_group_tests(tests, open_self, NULL);
}
