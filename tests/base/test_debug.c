// The debug log. It reads its variable once, so each case logs from a child process.
#include "unit.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/debug.h"

enum { THREADS = 4, LINES = 200 };

static pid_t child;

// What `body` writes to standard error, which lasts until the next call. The body must succeed.
static char *logged(const char *setting, bool (*body)(void)) {
    static char text[1 << 17];
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    if (!(child = fork())) {
        dup2(ends[1], STDERR_FILENO);
        setting ? setenv(DEBUG_VARIABLE, setting, true) : unsetenv(DEBUG_VARIABLE);
        _exit(!body());
    }
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    text[fread(text, 1, sizeof text - 1, stream)] = '\0';
    fclose(stream);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    return text;
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    while ((text = strstr(text, part))) count++, text++;
    return count;
}

static bool log_in_each_domain(void) {
    for (int domain = 0; domain < DEBUG_DOMAINS; domain++) debug_log(domain, "number %d", domain);
    return true;
}

static void only_chosen_domains_log(void **state) {
    (void)state;
    char expected[200], *text = logged("ops,api", log_in_each_domain);
    snprintf(expected, sizeof expected,
             "[warpsight %d/%d api] number %d\n[warpsight %d/%d ops] number %d\n", child, child,
             DEBUG_API, child, child, DEBUG_OPS);
    assert_string_equal(text, expected);
    assert_int_equal(occurrences(logged("all", log_in_each_domain), "] number"), DEBUG_DOMAINS);
    assert_string_equal(logged("", log_in_each_domain), "");
    assert_string_equal(logged(NULL, log_in_each_domain), "");
}

static bool leaves_arguments_alone(void) {
    int evaluated = 0;
    debug_log(DEBUG_API, "%d", ++evaluated);
    return !evaluated;
}

static void a_domain_that_is_off_evaluates_nothing(void **state) {
    (void)state;
    assert_string_equal(logged("ops", leaves_arguments_alone), "");
}

static void *log_many_lines(void *unused) {
    for (int i = 0; i < LINES; i++) debug_log(DEBUG_MEMORY, "a %s line", "whole");
    return unused;
}

static bool log_from_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, log_many_lines, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return true;
}

static void threads_write_whole_lines_and_complain_once(void **state) {
    (void)state;
    const char *text = logged("mem,memory,apis", log_from_threads);
    assert_int_equal(occurrences(text, " memory] a whole line\n"), THREADS * LINES);
    assert_int_equal(occurrences(text, "has no domain"), 1);
    assert_int_equal(occurrences(text, "has no domain 'mem'"), 1);
    assert_int_equal(occurrences(text, "\n  "), DEBUG_DOMAINS);
}

static bool keeps_errno_when_writes_fail(void) {
    close(STDERR_FILENO);
    errno = EDOM;
    debug_log(DEBUG_API, "lost");
    return errno == EDOM;
}

static void errno_is_kept(void **state) {
    (void)state;
    assert_string_equal(logged("api,unknown", keeps_errno_when_writes_fail), "");
}

static bool log_long_line(void) {
    debug_log(DEBUG_API, "a\nb\x1b%*d", 2 * PIPE_BUF, 1);
    return true;
}

static void a_line_stays_one_line(void **state) {
    (void)state;
    const char *text = logged("api", log_long_line);
    assert_int_equal(strlen(text), PIPE_BUF);
    assert_non_null(strstr(text, "] a?b? "));
    assert_string_equal(text + PIPE_BUF - strlen(" ...\n"), " ...\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_chosen_domains_log),
        cmocka_unit_test(a_domain_that_is_off_evaluates_nothing),
        cmocka_unit_test(threads_write_whole_lines_and_complain_once),
        cmocka_unit_test(errno_is_kept),
        cmocka_unit_test(a_line_stays_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
