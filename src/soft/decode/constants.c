// The constant pool: each immediate once, already spread over 32 lanes.
#include <string.h>

#include "base/vec.h"
#include "soft/decode/builder.h"

Operand constant_reserve(KernelBuilder *kernel, bool wide) {
    size_t offset = arrlenu(kernel->code->constants), bytes = WARP_LANES * (wide ? 8 : 4);
    memset(arraddnptr(kernel->code->constants, bytes), 0, bytes);
    return (Operand)offset + 1;
}

Operand constant_of(KernelBuilder *kernel, uint64_t bits, bool wide) {
    if (!wide) bits = (uint32_t)bits;
    Operand constant = hmget(kernel->constants[wide], bits);
    if (constant) return constant;
    constant = constant_reserve(kernel, wide);
    constant_fill(kernel->code->constants, constant, bits, wide);
    hmput(kernel->constants[wide], bits, constant);
    return constant;
}

Operand constant_of_launch(KernelBuilder *kernel, LaunchConstant constant) {
    uint64_t key = (uint64_t)constant.offset << 32 | (uint64_t)constant.bytes << 3 |
                   (uint64_t)(constant.is_parameter << 2 | constant.is_signed << 1 | constant.wide);
    constant.operand = hmget(kernel->launch_constants, key);
    if (constant.operand) return constant.operand;
    constant.operand = constant_reserve(kernel, constant.wide);
    kernel->code->constants[constant.operand - 1] = 1; // uneven lanes mark it as not known yet
    hmput(kernel->launch_constants, key, constant.operand);
    arrput(kernel->code->launch_constants, constant);
    return constant.operand;
}

bool constant_bits(KernelBuilder *kernel, Operand constant, uint32_t *low_bits) {
    const uint8_t *lanes = kernel->code->constants + constant - 1;
    memcpy(low_bits, lanes, sizeof *low_bits);
    return lanes[0] == lanes[8];
}
