// Works out the bytes of a faulting access from its instruction and the registers.
#include "cuda/entry/faulting_access.h"

#ifdef __x86_64__
#include "base/memory.h"
#include "cuda/entry/x86.h"
#include "device/caller.h"

enum { PAGE_FAULT_WRITE = 2, DIRECTION_FLAG = 1 << 10, VECTOR_BYTES = 16 };
enum { SCAN_INSTRUCTIONS = 5, SPIN_INSTRUCTIONS = 10 };

// False unless it is a general register, or none.
static bool read_register(const greg_t *registers, ZydisRegister name, uint64_t *value) {
    static const int places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
    unsigned index = name - ZYDIS_REGISTER_RAX;
    *value = index < COUNT_OF(places) ? (uint64_t)registers[places[index]] : 0;
    return index < COUNT_OF(places) || name == ZYDIS_REGISTER_NONE;
}

// Empty if it cannot be told.
static ByteRun bytes_of_operand(const greg_t *registers, const X86Instruction *in,
                                const ZydisDecodedOperand *operand) {
    uint64_t base = (uint64_t)registers[REG_RIP] + in->is.length, index;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
        (operand->mem.base != ZYDIS_REGISTER_RIP &&
         !read_register(registers, operand->mem.base, &base)) ||
        !read_register(registers, operand->mem.index, &index))
        return (ByteRun){0};
    uint64_t start = base + index * operand->mem.scale + (uint64_t)operand->mem.disp.value;
    return (ByteRun){start, start + operand->size / 8};
}

static bool is_masked(const X86Instruction *in) {
    switch (in->is.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ: return true;
    default:
        return in->is.avx.mask.reg > ZYDIS_REGISTER_K0 && in->is.avx.mask.reg <= ZYDIS_REGISTER_K7;
    }
}

// strlen and its kin load whole vectors, and then compare their bytes.
static bool begins_search(const uint8_t *code) {
    X86Instruction in;
    for (unsigned i = 0; i < SCAN_INSTRUCTIONS && decode_x86(code, &in);
         i++, code += in.is.length) {
        switch (in.is.mnemonic) {
        case ZYDIS_MNEMONIC_PCMPEQB:
        case ZYDIS_MNEMONIC_VPCMPEQB:
        case ZYDIS_MNEMONIC_VPCMPB:
        case ZYDIS_MNEMONIC_VPCMPUB:
        case ZYDIS_MNEMONIC_PMINUB:
        case ZYDIS_MNEMONIC_VPMINUB:
        case ZYDIS_MNEMONIC_VPTESTMB:
        case ZYDIS_MNEMONIC_VPTESTNMB:
        case ZYDIS_MNEMONIC_PCMPISTRI:
        case ZYDIS_MNEMONIC_VPCMPISTRI: return true;
        case ZYDIS_MNEMONIC_RET:
        case ZYDIS_MNEMONIC_JMP: return false;
        default: break;
        }
    }
    return false;
}

// Whether some path leads from `code` to `load` with nothing on it that could step an index: only
// loads, tests and branches, as in `while (!*flag);`. A call might be the launch of the very work.
static bool idles_back_to(const uint8_t *code, const uint8_t *load, unsigned instructions) {
    for (X86Instruction in; instructions-- && decode_x86(code, &in);) {
        ZydisInstructionCategory category = in.is.meta.category;
        ZydisMnemonic name = in.is.mnemonic;
        code += in.is.length;
        if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
            if (in.operands->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return false;
            const uint8_t *target = code + in.operands->imm.value.s;
            if (target == load || idles_back_to(target, load, instructions)) return true;
            if (category == ZYDIS_CATEGORY_UNCOND_BR) return false;
        } else if (category == ZYDIS_CATEGORY_DATAXFER) {
            if (in.operands->type == ZYDIS_OPERAND_TYPE_MEMORY) return false;
        } else if (category != ZYDIS_CATEGORY_SETCC && name != ZYDIS_MNEMONIC_CMP &&
                   name != ZYDIS_MNEMONIC_TEST && name != ZYDIS_MNEMONIC_PAUSE &&
                   name != ZYDIS_MNEMONIC_NOP) {
            return false;
        }
        if (code == load) return true;
    }
    return false;
}

HostAccess faulting_access(const ucontext_t *context, uint64_t address) {
    const greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = pointer_to((uint64_t)registers[REG_RIP]);
    HostAccess access = {.bytes = {address, address + 1},
                         .use = registers[REG_ERR] & PAGE_FAULT_WRITE ? USE_WRITES : 0};
    X86Instruction in;
    if (!decode_x86(code, &in)) return access;
    if (in.is.attributes & ZYDIS_ATTRIB_HAS_LOCK || in.is.mnemonic == ZYDIS_MNEMONIC_XCHG)
        access.use = USE_WRITES | USE_STRONG;
    for (unsigned i = 0; i < in.is.operand_count && !is_masked(&in); i++) {
        ByteRun bytes = bytes_of_operand(registers, &in, &in.operands[i]);
        if (address < bytes.start || address >= bytes.end) continue;
        access.bytes = bytes;
        access.is_scan =
            !access.use && bytes.end - bytes.start >= VECTOR_BYTES && begins_search(code);
    }
    access.is_in_spin = !access.use && idles_back_to(code, code, SPIN_INSTRUCTIONS);
    // As `rep movsb`, which memcpy uses for large blocks.
    access.is_bulk =
        in.is.attributes & ZYDIS_ATTRIB_HAS_REP && in.is.meta.category == ZYDIS_CATEGORY_STRINGOP;
    if (access.is_bulk && !(registers[REG_EFL] & DIRECTION_FLAG))
        access.bytes.end = access.bytes.start +
                           (access.bytes.end - access.bytes.start) * (uint64_t)registers[REG_RCX];
    return access;
}
#endif
