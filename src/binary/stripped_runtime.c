// Each function of the runtime takes the address of its own name, to tell profilers. Such functions
// lie together by the hundred, and the table for unwinding says where each begins.
#include "binary/stripped_runtime.h"

#include <ctype.h>

#include "base/vec.h"
#include "binary/bytes.h"

// The runtime has over 400 functions. A few that name nothing lie among them.
enum { FEWEST_FUNCTIONS = 200, MOST_BETWEEN = 16 };
// .eh_frame_hdr as linkers write it: a sorted table of 32-bit offsets from the section's start.
enum { UNWIND_ENCODINGS = 0x3b031b01, UNWIND_COUNT = 8, UNWIND_TABLE = 12, UNWIND_ENTRY = 8 };
// lea REGISTER, [rip + OFFSET]
enum { LEA_BYTES = 7, LEA_PREFIX = 0x48, LEA_HIGH_REGISTER = 0x04, LEA_OPCODE = 0x8d };

// Few other files import all of these, so most are passed over unread.
static bool imports_as_the_runtime_does(const Elf *elf) {
    int found = 0;
    ElfSymbols symbols = elf_symbols(elf, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = elf_symbol(&symbols, i).name;
        found += !strcmp(name, "mkfifo") || !strcmp(name, "shm_open") || !strcmp(name, "dlvsym");
    }
    return found >= 3;
}

static const char *runtime_name_at(const ElfSection *constants, uint64_t address) {
    uint64_t at = address - constants->address;
    if (!bytes_hold(constants->data, at, sizeof "cudaX")) return NULL;
    const char *name = (const char *)constants->data.data + at;
    size_t room = constants->data.size - at, length = 0;
    while (length < room && (isalnum((unsigned char)name[length]) || name[length] == '_')) length++;
    return length < room && !name[length] && !strncmp(name, "cuda", 4) &&
                   isupper((unsigned char)name[4])
               ? name
               : NULL;
}

// NULL unless the code names one function of the runtime, and no other.
static const char *name_taken_in(const ElfSection *code, uint64_t start, uint64_t end,
                                 const ElfSection *constants) {
    const char *name = NULL;
    if (start > end || !bytes_hold(code->data, start - code->address, end - start)) return NULL;
    for (uint64_t at = start; at + LEA_BYTES <= end; at++) {
        const uint8_t *bytes = code->data.data + (at - code->address);
        if ((bytes[0] & ~LEA_HIGH_REGISTER) != LEA_PREFIX || bytes[1] != LEA_OPCODE ||
            (bytes[2] & 0xc7) != 0x05)
            continue;
        int32_t offset = (int32_t)bytes_number((Bytes){bytes, LEA_BYTES}, 3, 4);
        const char *taken = runtime_name_at(constants, at + LEA_BYTES + (uint64_t)offset);
        if (taken && name && strcmp(taken, name) != 0) return NULL;
        if (taken) name = taken;
    }
    return name;
}

static uint64_t start_of_function(const ElfSection *unwinding, size_t index) {
    return unwinding->address +
           (uint64_t)(int32_t)bytes_number(unwinding->data, UNWIND_TABLE + index * UNWIND_ENTRY, 4);
}

NamedAddress *stripped_runtime_functions(const Elf *elf) {
    ElfSection code, constants, unwinding;
    if (elf->header.e_machine != EM_X86_64 || !imports_as_the_runtime_does(elf) ||
        !elf_find_section(elf, ".text", &code) || !elf_find_section(elf, ".rodata", &constants) ||
        !elf_find_section(elf, ".eh_frame_hdr", &unwinding) ||
        bytes_number(unwinding.data, 0, 4) != UNWIND_ENCODINGS)
        return NULL;
    size_t count = bytes_number(unwinding.data, UNWIND_COUNT, 4), last = 0;
    if (!bytes_hold(unwinding.data, UNWIND_TABLE, count * UNWIND_ENTRY)) return NULL;
    NamedAddress *functions = NULL;
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t start = start_of_function(&unwinding, i);
        const char *name =
            name_taken_in(&code, start, start_of_function(&unwinding, i + 1), &constants);
        if (!name) continue;
        if (i - last > MOST_BETWEEN && arrlen(functions) >= FEWEST_FUNCTIONS) break;
        if (i - last > MOST_BETWEEN) arrfree(functions);
        arrput(functions, ((NamedAddress){name, start}));
        last = i;
    }
    if (arrlen(functions) < FEWEST_FUNCTIONS) arrfree(functions);
    return functions;
}
