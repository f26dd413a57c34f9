// Where prose is broken into lines.
#include <stdlib.h>

#include "base/paragraph.h"
#include "unit.h"

static void assert_flows(const char *text, int column, Wrapping wrapping, const char *expected,
                         int reached) {
    char *printed;
    size_t size;
    FILE *stream = open_memstream(&printed, &size);
    assert_int_equal(paragraph_flow(stream, text, column, wrapping), reached);
    fclose(stream);
    assert_string_equal(printed, expected);
    free(printed);
}

static void lines_break_at_spaces_and_count_characters(void **state) {
    (void)state;
    Wrapping narrow = {.indent = 2, .width = 10};
    assert_flows("one  two three", 2, narrow, "one  two\n  three", 7);
    assert_flows("5 µs 6 µs", 1, narrow, "5 µs 6 µs", 10);
    assert_flows("/a/very/long/path it", 8, narrow, "/a/very/long/path\n  it", 4);
    assert_flows("one two three", 0, (Wrapping){0}, "one two three", 13);
}

static void a_command_can_be_kept_whole(void **state) {
    (void)state;
    assert_flows("Run `ls -l /`.", 0, (Wrapping){.width = 8}, "Run `ls\n-l /`.", 6);
    assert_flows("Run `ls -l /`.", 0, (Wrapping){.width = 8, .whole_commands = true},
                 "Run\n`ls -l /`.", 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_break_at_spaces_and_count_characters),
        cmocka_unit_test(a_command_can_be_kept_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
