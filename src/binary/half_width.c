// Reads the operands of HADD2, HMUL2 and HFMA2, whose encoding is the same from Turing to
// Blackwell.
#include "binary/half_width.h"

#include "binary/bytes.h"

enum { INSTRUCTION_BYTES = 16, ZERO_REGISTER = 0xff };
enum { HADD2 = 0x030, HFMA2 = 0x031, HMUL2 = 0x032, HFMA2_MMA = 0x035 };
// Where fields begin. A source's REPEATS bit says that both halves take the same value from it.
enum {
    FORM = 9,
    FIRST_REGISTER = 24,
    SECOND_REPEATS = 61,
    THIRD_REGISTER = 64,
    FIRST_REPEATS = 75,
    TO_FLOAT = 78,
    THIRD_REPEATS = 82
};
enum { ALL_REGISTERS = 1 }; // a form

static unsigned instruction_field(Bytes instruction, unsigned first_bit, unsigned bits) {
    return bytes_number(instruction, first_bit / 8, 2) >> first_bit % 8 & ((1U << bits) - 1);
}

static HalfOperation half_operation_of(Bytes instruction) {
    switch (instruction_field(instruction, 0, FORM)) {
    case HADD2: return HALF_ADD;
    case HMUL2: return HALF_MULTIPLY;
    case HFMA2:
    case HFMA2_MMA: return HALF_FMA;
    default: return HALF_OPERATIONS;
    }
}

// 0 for a conversion to float, or the move of a constant.
static unsigned half_values_of(Bytes instruction, HalfOperation operation) {
    if (operation == HALF_ADD ? instruction_field(instruction, TO_FLOAT, 1)
                              : instruction_field(instruction, FIRST_REGISTER, 8) == ZERO_REGISTER)
        return 0;
    bool first = instruction_field(instruction, FIRST_REPEATS, 1) ||
                 instruction_field(instruction, FIRST_REGISTER, 8) == ZERO_REGISTER;
    bool second = instruction_field(instruction, FORM, 3) != ALL_REGISTERS ||
                  instruction_field(instruction, SECOND_REPEATS, 1);
    bool third = operation != HALF_FMA || instruction_field(instruction, THIRD_REPEATS, 1) ||
                 instruction_field(instruction, THIRD_REGISTER, 8) == ZERO_REGISTER;
    return first && second && third ? 1 : 2;
}

HalfWidth half_width_of(Bytes code, HalfOperation operation) {
    double with[3] = {0}; // instructions, by their values
    for (size_t at = 0; bytes_hold(code, at, INSTRUCTION_BYTES); at += INSTRUCTION_BYTES) {
        Bytes instruction = bytes_slice(code, at, INSTRUCTION_BYTES);
        if (half_operation_of(instruction) == operation)
            with[half_values_of(instruction, operation)]++;
    }
    double working = with[1] + with[2];
    return (HalfWidth){working ? (with[1] + 2 * with[2]) / working : 0,
                       (with[0] > 0) + (with[1] > 0) + (with[2] > 0) > 1};
}
