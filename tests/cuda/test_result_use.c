// Whether the x86-64 code after a call uses the call's result.
#include "cuda/entry/result_use.h"
#include "unit.h"

#define CALL "\xe8\0\0\0\0"
#define RET "\xc3"
#define TEST_EAX "\x85\xc0"
#define CLEAR_EAX "\x31\xc0"
#define USED(...) used((const char *[]){__VA_ARGS__, NULL})

// The code after the call, and then after each call around it.
static bool used(const char *const *code) {
    int count = 0;
    while (code[count]) count++;
    return result_may_be_used((void *const *)code, count);
}

static void reading_eax_is_a_use(void **state) {
    (void)state;
    assert_true(USED(TEST_EAX));
    assert_true(USED("\x89\x45\xfc"));     // mov [rbp-4], eax
    assert_true(USED("\x89\xc7" CALL));    // mov edi, eax
    assert_true(USED("\x83\xf8\x02"));     // cmp eax, 2
    assert_true(USED("\x48\x8b\x3c\xc3")); // mov rdi, [rbx+rax*8]
}

static void overwriting_it_is_not(void **state) {
    (void)state;
    assert_false(USED(CALL));
    assert_false(USED(CLEAR_EAX TEST_EAX));
    assert_false(USED("\x48\x8b\x45\xf8" TEST_EAX));         // mov rax, [rbp-8]
    assert_false(USED("\xb8\1\0\0\0" TEST_EAX));             // mov eax, 1
    assert_false(USED("\x41\x89\xd8\xbe\4\0\0\0" CALL));     // mov r8d, ebx; mov esi, 4
    assert_false(USED("\x44\x89\xc7\x66\x0f\xef\xc0" CALL)); // mov edi, r8d; pxor xmm0, xmm0
}

static void both_ways_of_a_branch_count(void **state) {
    (void)state;
    assert_true(USED("\x74\x05" CALL TEST_EAX));
    assert_false(USED("\x74\x05" CALL CLEAR_EAX));
    assert_false(USED("\xeb\x02" TEST_EAX CALL));
}

static void a_returned_result_is_followed_into_the_caller(void **state) {
    (void)state;
    assert_true(USED("\xc9" RET, TEST_EAX));
    assert_false(USED("\x5b" RET, RET, CALL));
    assert_true(USED(RET));
}

static void any_instruction_is_known(void **state) {
    (void)state;
    assert_false(USED("\xc5\xf8\x77" CALL));             // vzeroupper
    assert_false(USED("\x62\xf1\x7c\x48\x58\xc0" CALL)); // vaddps zmm0, zmm0, zmm0
    assert_false(USED("\xc5\xf9\x7e\xc0" TEST_EAX));     // vmovd eax, xmm0
    assert_false(USED("\xd9\xe8\x0f\x1f\x40\x00" CALL)); // fld1; nop [rax]
    assert_false(USED("\xff\x25\0\0\0\0"));              // jmp [rip], a tail call
    assert_true(USED("\xc5\xf9\x6e\xc0" CALL));          // vmovd xmm0, eax
    assert_true(USED("\x99" CALL));                      // cdq
    assert_true(USED("\x0f\x44\xc3" TEST_EAX));          // cmove eax, ebx
}

static void doubt_counts_as_a_use(void **state) {
    (void)state;
    assert_true(USED("\x06" CALL));     // no instruction
    assert_true(USED("\xff\xe2" CALL)); // jmp rdx
    assert_true(USED("\xeb\xfe"));      // an endless loop
}

int main(void) {
#ifndef __x86_64__
    return EXIT_SKIPPED;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_eax_is_a_use),
        cmocka_unit_test(overwriting_it_is_not),
        cmocka_unit_test(both_ways_of_a_branch_count),
        cmocka_unit_test(a_returned_result_is_followed_into_the_caller),
        cmocka_unit_test(any_instruction_is_known),
        cmocka_unit_test(doubt_counts_as_a_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
