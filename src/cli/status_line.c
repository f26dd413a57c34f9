// Draws and erases the status line, with a VT100's sequences.
#include "cli/status_line.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_TO_RIGHT "\033[K"
#define ERASE_BELOW "\033[J"
#define SCROLL_ALL_ROWS "\033[r"
#define SCROLL_TO_ROW "\033[1;%dr"
#define GO_TO_ROW "\033[%d;1H"
// Down and up again, which scrolls if the cursor is in the bottom row.
#define LEAVE_BOTTOM_ROW "\033D\033[A"
#define UNWRAPPED(text) "\033[?7l" text "\033[?7h"

enum { USUAL_COLUMNS = 80, LEAST_ROWS = 3 };

static volatile sig_atomic_t is_shown;
static int shown_rows;
static char eraser[64];
static struct sigaction earlier_stop_action;

static struct winsize terminal_size(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size;
}

// One write, which the terminal does not mix with the program's.
static void write_to_terminal(const char *text) {
    while (write(STDERR_FILENO, text, strlen(text)) < 0 && errno == EINTR) continue;
}

bool status_line_is_possible(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb"));
}

int status_line_columns(void) { return (terminal_size().ws_col ?: USUAL_COLUMNS) - 1; }

void status_line_erase(void) {
    if (!is_shown) return;
    write_to_terminal(eraser);
    sigaction(SIGTSTP, &earlier_stop_action, NULL);
    is_shown = false;
}

// After Ctrl-Z the shell must get all of the terminal back.
static void erase_and_stop(int number) {
    int saved = errno;
    status_line_erase();
    raise(number);
    errno = saved;
}

static void draw_status_line(const char *text) {
    int rows = terminal_size().ws_row;
    // A terminal whose size changes moves its text about.
    const char *tidying = is_shown && rows != shown_rows
                              ? SAVE_CURSOR SCROLL_ALL_ROWS RESTORE_CURSOR ERASE_BELOW
                              : "";
    bool is_new = !is_shown || rows != shown_rows;
    char *drawing;
    if (rows >= LEAST_ROWS) {
        drawing =
            xasprintf("%s%s" SAVE_CURSOR SCROLL_TO_ROW GO_TO_ROW ERASE_TO_RIGHT UNWRAPPED("%s")
                          RESTORE_CURSOR,
                      tidying, is_new ? LEAVE_BOTTOM_ROW : "", rows - 1, rows, text);
        snprintf(eraser, sizeof eraser,
                 SAVE_CURSOR SCROLL_ALL_ROWS GO_TO_ROW ERASE_TO_RIGHT RESTORE_CURSOR, rows);
    } else {
        // With no known bottom row, the line goes where the program's next words will.
        drawing = xasprintf("%s" SAVE_CURSOR ERASE_TO_RIGHT UNWRAPPED("%s") RESTORE_CURSOR, tidying,
                            text);
        snprintf(eraser, sizeof eraser, ERASE_TO_RIGHT);
    }
    write_to_terminal(drawing);
    free(drawing);
    shown_rows = rows;
}

void status_line_show(const char *text) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return status_line_erase();
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_BLOCK, &stop, &before);
    draw_status_line(text);
    if (!is_shown) {
        sigaction(SIGTSTP, NULL, &earlier_stop_action);
        if (earlier_stop_action.sa_handler == SIG_DFL)
            sigaction(SIGTSTP,
                      &(struct sigaction){.sa_handler = erase_and_stop, .sa_flags = SA_RESTART},
                      NULL);
    }
    is_shown = true;
    sigprocmask(SIG_SETMASK, &before, NULL);
}
