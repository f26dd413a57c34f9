// What the parser makes of good PTX, and what it says of bad.
#include <string.h>

#include "base/memory.h"
#include "ptx/ptx.h"
#include "unit.h"

#define HEADER ".version 9.0\n.target sm_75\n.address_size 64\n"
#define KERNEL(body) HEADER ".entry k() {\n.reg .b32 %r<4>; .reg .pred p;\n" body "}\n"

static PtxModule *module;

static int release(void **state) {
    (void)state;
    ptx_free(module);
    module = NULL;
    return 0;
}

static void parse(const char *text) {
    Error error;
    ptx_free(module);
    module = ptx_parse(text, strlen(text), &error);
    if (!module) fail_msg("%s", error.message);
}

static const PtxInstruction *instructions_of(const char *text) {
    Error error;
    parse(text);
    const PtxBody *body = ptx_body(module, module->functions, &error);
    if (!body) fail_msg("%s", error.message);
    return body->instructions;
}

static void reads_the_header_and_signatures(void **state) {
    (void)state;
    parse("// made by nvcc\r\n.version 8.6 /* { */ .target sm_90a, debug .address_size 64\r\n"
          ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\r\n"
          ".weak .func (.param .f64 r) f(.param .align 16 .b8 s[48]) { ret; }\r\n"
          ".visible .entry k(.param .u64 .ptr .global .align 4 p) .maxntid 64, 2, 1\r\n"
          ".minnctapersm 2 { .pragma \"}\"; ret; }\r\n"
          ".section .debug_str { .b8 1, 2 } .alias g, f;");
    assert_int_equal(module->target, 90);
    assert_true(module->debug);
    assert_int_equal(module->function_count, 3);
    const PtxFunction *f = &module->functions[0], *k = f + 1, *g = f + 2;
    assert_true(f->linkage == PTX_WEAK && !f->kernel && k->kernel);
    assert_int_equal(f->result_count, 1);
    assert_int_equal(f->signature[1].bytes, 48);
    assert_int_equal(f->signature[1].alignment, 16);
    assert_int_equal(k->signature[0].alignment, 8);
    assert_int_equal(k->max_threads, 128);
    assert_string_equal(g->name, "g");
    assert_int_equal(g->body_start, f->body_start);
}

static void lays_out_first_values(void **state) {
    (void)state;
    parse(HEADER ".global .u16 rows[2][3] = {{1}, {2, -1}};\n"
                 ".const .f32 open[] = {0f3F800000, -2.5};\n"
                 ".global .attribute(.managed) .u64 at[2] = {0, generic(rows)+2};\n"
                 ".global .u8 packed[2] = {7, 0xFF00(rows)};\n"
                 ".extern .shared .align 16 .b8 dynamic[];");
    const PtxVariable *variables = module->variables;
    assert_int_equal(variables[0].bytes, 12);
    assert_int_equal(variables[0].initial_bytes, 10);
    assert_memory_equal(variables[0].initial, ((uint16_t[]){1, 0, 0, 2, 0xffff}), 10);
    assert_int_equal(variables[1].bytes, 8);
    assert_memory_equal(variables[1].initial, ((float[]){1, -2.5F}), 8);
    assert_true(variables[2].managed);
    assert_string_equal(variables[2].relocations->symbol, "rows");
    assert_int_equal(variables[2].relocations->offset, 8);
    assert_int_equal(variables[2].relocations->addend, 2);
    assert_int_equal(variables[3].relocations->shift, 8);
    assert_true(variables[4].space == PTX_SHARED && !variables[4].bytes);
}

static void reads_each_kind_of_operand(void **state) {
    (void)state;
    const PtxInstruction *code =
        instructions_of(KERNEL("@!p ld.global.L2::128B.v2.u32 {%r1, _}, [%r2+-8];\n"
                               "shfl.sync.up.b32 %r0|p, %tid.x, (1<<4)+010*0b11, WARP_SZ, -1;\n"
                               "call (%r0), f, (%r1, 0d4000000000000000);\n"));
    assert_true(code->guard->negated && code->guard->index == 4);
    assert_int_equal(code->text_line, 6);
    assert_string_equal(code->modifiers[1], "L2::128B");
    assert_int_equal(code->operands[0].items[0].index, 1);
    assert_int_equal(code->operands[0].items[1].kind, PTX_SINK);
    assert_int_equal(code->operands[1].kind, PTX_ADDRESS);
    assert_int_equal(code->operands[1].value, -8);
    assert_int_equal(code[1].operands[0].kind, PTX_PAIR);
    assert_string_equal(code[1].operands[1].name, "%tid.x");
    assert_int_equal(code[1].operands[2].value, 16 + 8 * 3);
    assert_int_equal(code[1].operands[3].value, 32);
    assert_int_equal(code[1].operands[4].value, UINT64_MAX);
    assert_int_equal(code[2].operands[2].items[1].kind, PTX_DOUBLE);
}

// Inline assembly repeats its names in braces, once for each use.
static void resolves_names_in_the_nearest_scope(void **state) {
    (void)state;
    const PtxInstruction *code = instructions_of(
        KERNEL("again: { .reg .b32 %r1; mov.b32 %r1, %r2; bra again; again: bra out; }\n"
               "mov.b32 %r1, 0; out: bra again;"));
    assert_int_equal(code[0].operands[0].index, 5);
    assert_int_equal(code[0].operands[1].index, 2);
    assert_int_equal(code[1].operands->index, 2);
    assert_int_equal(code[2].operands->index, 4);
    assert_int_equal(code[3].operands[0].index, 1);
    assert_true(code[4].operands->kind == PTX_LABEL && code[4].operands->index == 0);
}

static void gives_inlined_library_code_the_users_line(void **state) {
    (void)state;
    const PtxInstruction *code = instructions_of(
        KERNEL(".loc 1 10 3\n.loc 1 4 1, function_name $a, inlined_at 1 10 3\nret;\n"
               ".loc 2 70 1, function_name $b, inlined_at 1 4 1\n"
               ".loc 2 99 1, function_name $c+4, inlined_at 2 70 1\nret;\n"
               ".loc 1 11 1\n.loc 1 0 0\nret;\n") ".file 1 \"caf\\303\\251.cu\"\n"
                                                  ".file 2 \"/opt/x/bin/../include/a.h\", 1, 2");
    const uint32_t lines[] = {4, 4, 11};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_string_equal(code[i].place.file, "café.cu");
        assert_int_equal(code[i].place.line, lines[i]);
        assert_int_equal(code[i].place.inlined_library, i == 1);
    }
}

// Parses every body too. Returns whether all of it was good.
static bool parses(const char *text, size_t length, Error *error) {
    ptx_free(module);
    module = ptx_parse(text, length, error);
    for (uint32_t i = 0; module && i < module->function_count; i++)
        if (!ptx_body(module, &module->functions[i], error)) return false;
    return module;
}

static void expect_error(const char *text, const char *message) {
    Error error;
    assert_false(parses(text, strlen(text), &error));
    if (!strstr(error.message, message)) fail_msg("\"%s\" lacks \"%s\"", error.message, message);
}

static void says_what_is_wrong_and_where(void **state) {
    (void)state;
    expect_error("", "PTX line 1, column 1: expected \".version\", but the text ends");
    expect_error(".version 9.0 .target sm_75 .address_size 32", "expected 64-bit addresses");
    expect_error(KERNEL("  add.s32 %r0 %r1;"), "line 6, column 15: expected \";\", not \"%r1\"");
    expect_error(KERNEL("@%r0 ret;"), "not a predicate register");
    expect_error(KERNEL("mov.b32 %r0, 1/0;"), "divided by 0");
    expect_error(KERNEL("mov.b32 %r0, 0x10000000000000000;"), "does not fit in 64 bits");
    expect_error(KERNEL("\033[2J"), "expected an instruction");
    expect_error(HEADER ".entry k() { ret;", "line 4, column 12: this \"{\" is never closed");
    expect_error(HEADER ".func f() {} .func f() {}", "f is defined twice");
    expect_error(HEADER ".global .u8 a[1] = {1, 2};", "the value is larger than a");
    expect_error(HEADER ".global .align 3 .u8 a;", "a power of two");
    expect_error(HEADER ".file 1 \"a.cu\n", "a string is not closed");
}

static void refuses_a_cut_definition(void **state) {
    (void)state;
    const char text[] = KERNEL("l: @p ld.u32 %r0, [%r1+4]; /* c */ { call f, (1.5e3); } // d\n");
    Error error;
    for (size_t length = sizeof HEADER; length < sizeof text - 2; length++)
        assert_false(parses(text, length, &error));
    assert_true(parses(text, sizeof text, &error));
}

static void expect_limit(const char *before, const char *repeated, size_t times, const char *after,
                         const char *message) {
    char *text = xmalloc(strlen(before) + times * strlen(repeated) + strlen(after) + 1);
    char *end = stpcpy(text, before);
    while (times--) end = stpcpy(end, repeated);
    stpcpy(end, after);
    expect_error(text, message);
    free(text);
}

static void names_the_limit_that_is_passed(void **state) {
    (void)state;
    const char *nesting = "more than 64 levels of nesting";
    expect_limit(HEADER ".entry k() { mov.b32 x, ", "(", 100000, "}", nesting);
    expect_limit(HEADER ".entry k() { mov.b32 x, ", "[", 100000, "}", nesting);
    expect_limit(HEADER ".entry k() { mov.b32 x, ", "~", 100000, "}", nesting);
    char braces[2 * PTX_MAX_NESTING + 2] = {0};
    memset(memset(braces, '}', sizeof braces - 1), '{', PTX_MAX_NESTING);
    expect_limit(HEADER ".entry k() {", braces, 1, "", nesting);
    expect_limit(HEADER ".entry k() { a", ".b", 17, ";}", "more than 16 modifiers");
    expect_limit(HEADER ".entry k() { a ", "1,", PTX_MAX_OPERANDS, "1;}", "65536 operands");
    expect_limit(HEADER ".entry k() {", "a;", PTX_MAX_INSTRUCTIONS + 1, "}", "1048576 instruct");
    expect_limit(HEADER ".global .u8 ", "a", PTX_MAX_NAME + 1, ";", "characters in a name");
    expect_limit(HEADER ".global .u8 a", "[1]", 9, ";", "more than 8 dimensions");
    expect_error(HEADER ".global .u64 a[1<<40][1<<40];", "bytes in a variable");
    expect_error(HEADER ".global .u8 a[2][1<<30] = {{1}, {1}};", "bytes of initial values");
    expect_error(KERNEL(".reg .b32 %x<4000000000>;"), "more than 4194304 registers");
    expect_error(HEADER ".func f() {.reg .b32 %r<3000000>;} .func g() {.reg .b32 %r<3000000>;}",
                 "registers in a module");
    Error error;
    assert_false(parses(HEADER, (size_t)PTX_MAX_TEXT + 1, &error));
    assert_string_equal(error.message, "the PTX is longer than 1073741824 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_header_and_signatures),
        cmocka_unit_test(lays_out_first_values),
        cmocka_unit_test(reads_each_kind_of_operand),
        cmocka_unit_test(resolves_names_in_the_nearest_scope),
        cmocka_unit_test(gives_inlined_library_code_the_users_line),
        cmocka_unit_test(says_what_is_wrong_and_where),
        cmocka_unit_test(refuses_a_cut_definition),
        cmocka_unit_test(names_the_limit_that_is_passed),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
