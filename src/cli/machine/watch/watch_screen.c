// The live view: a line for each GPU, graphs of the chosen one's history, and the processes.
#include <langinfo.h>
#include <locale.h>
#include <ncurses.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "cli/machine/watch/watch.h"

enum { HISTORY = 512, TWO_COLUMNS_FROM = 72, MAX_GRAPH_HEIGHT = 8, EIGHTHS = 8 };
enum { GREEN = 1, YELLOW, CYAN, RED };

struct Screen {
    SCREEN *terminal;
    const Monitor *monitors;
    Reading (*history)[HISTORY]; // a ring for each monitor
    long samples;
    int chosen;
    double interval;
    bool unicode;
};

typedef struct {
    const char *title;
    Gauge gauge;
    Gauge limit;   // the gauge that gives the top of the graph, or GAUGES
    int64_t least; // the top is no lower than this, nor than any reading shown
    int colour;
} Panel;

static const Panel PANELS[] = {
    {"Load", GAUGE_LOAD, GAUGES, 100, GREEN},
    {"Memory", GAUGE_MEMORY_USED, GAUGE_MEMORY_TOTAL, 1, GREEN},
    {"Power", GAUGE_POWER, GAUGE_POWER_LIMIT, 1, YELLOW},
    {"Temperature", GAUGE_TEMPERATURE, GAUGES, 100, YELLOW},
    {"SM clock", GAUGE_SM_CLOCK, GAUGE_SM_CLOCK_MAX, 1, CYAN},
    {"Memory clock", GAUGE_MEMORY_CLOCK, GAUGE_MEMORY_CLOCK_MAX, 1, CYAN},
    {"PCIe to GPU", GAUGE_PCIE_IN, GAUGES, 100000000, GREEN},
    {"PCIe from GPU", GAUGE_PCIE_OUT, GAUGES, 100000000, GREEN},
};

// Text within `width` columns, and nothing at all off the screen.
PRINTF_LIKE(5)
static void draw_text(int row, int column, int width, attr_t style, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (width > COLS - column) width = COLS - column;
    if (row >= LINES || width <= 0) return;
    attrset(style);
    mvaddnstr(row, column, text, width); // no character takes more columns than bytes
}

static Quantity format_gauge(Gauge gauge, int64_t value) {
    Quantity shown = {"n/a"};
    if (!is_known(value)) return shown;
    switch (gauge) {
    case GAUGE_MEMORY_USED: return units_bytes((double)value);
    case GAUGE_PCIE_IN:
    case GAUGE_PCIE_OUT: return units_rate((double)value);
    case GAUGE_POWER: sprintf(shown.text, "%.0f W", (double)value / 1000); break;
    case GAUGE_TEMPERATURE: sprintf(shown.text, "%d C", (int)value); break;
    case GAUGE_LOAD: sprintf(shown.text, "%d%%", (int)value); break;
    default: sprintf(shown.text, "%d MHz", (int)value); break;
    }
    return shown;
}

static Quantity format_reading(const Reading *reading, Gauge gauge) {
    return format_gauge(gauge, reading->gauges[gauge]);
}

// The chosen GPU's reading of `age` samples ago, or NULL.
static const Reading *past_reading(const Screen *screen, int age) {
    if (age >= screen->samples || age >= HISTORY) return NULL;
    return &screen->history[screen->chosen][(screen->samples - 1 - age) % HISTORY];
}

static void draw_bar(const Screen *screen, int bottom, int column, int height, double fraction) {
    static const char *const blocks[] = {"", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {"", "_", "_", ".", ".", "=", "=", "#", "#"};
    int eighths = (int)(fraction * height * EIGHTHS + 0.5);
    if (eighths < 1) eighths = 1; // a reading of nothing differs from no reading
    for (int row = bottom; eighths > 0; row--, eighths -= EIGHTHS)
        mvaddstr(row, column,
                 (screen->unicode ? blocks : letters)[eighths < EIGHTHS ? eighths : EIGHTHS]);
}

static void draw_panel(const Screen *screen, const Panel *panel, int row, int column, int width,
                       int height) {
    int64_t top = panel->least, now = past_reading(screen, 0)->gauges[panel->gauge];
    bool any = false;
    const Reading *reading;
    for (int age = 0; age < width && (reading = past_reading(screen, age)); age++) {
        int64_t value = reading->gauges[panel->gauge];
        int64_t limit = panel->limit == GAUGES ? UNKNOWN(int64_t) : reading->gauges[panel->limit];
        any |= is_known(value);
        top = value > top ? value : top;
        top = limit > top ? limit : top;
    }
    Quantity value = format_gauge(panel->gauge, now), scale = format_gauge(panel->gauge, top);
    int used = (int)(strlen(panel->title) + strlen(value.text) + strlen(scale.text)) + 7;
    draw_text(row, column, width, A_BOLD, "%s %s", panel->title,
              !is_known(now) ? "unavailable" : value.text);
    if (any && is_known(now) && used <= width)
        draw_text(row, column + width - (int)strlen(scale.text) - 4, width, A_DIM, "top %s",
                  scale.text);
    attrset(COLOR_PAIR(panel->colour));
    for (int age = 0; height && age < width && (reading = past_reading(screen, age)); age++)
        if (is_known(reading->gauges[panel->gauge]))
            draw_bar(screen, row + height, column + width - 1 - age, height,
                     (double)reading->gauges[panel->gauge] / (double)top);
}

static void draw_throttle(const Screen *screen, int row) {
    const Reading *reading = past_reading(screen, 0);
    draw_text(row, 0, COLS, A_BOLD | (throttle_slows(reading->throttle) ? COLOR_PAIR(RED) : 0),
              "Throttle %s",
              !is_known(reading->throttle) ? "unavailable" : throttle_text(reading->throttle).text);
    for (int age = 0; row + 1 < LINES && age < COLS && (reading = past_reading(screen, age));
         age++) {
        bool slowed = throttle_slows(reading->throttle);
        attrset(slowed ? COLOR_PAIR(RED) : A_DIM);
        if (is_known(reading->throttle)) draw_bar(screen, row + 1, COLS - 1 - age, 1, slowed);
    }
}

// Each of these returns the row after its last.

static int draw_graphs(const Screen *screen, int row, int rows) {
    int across = COLS >= TWO_COLUMNS_FROM ? 2 : 1, down = (int)COUNT_OF(PANELS) / across;
    int width = (COLS - 2 * (across - 1)) / across, height = (rows - 2) / down - 1;
    if (height < 0) return row;
    if (height > MAX_GRAPH_HEIGHT) height = MAX_GRAPH_HEIGHT;
    for (int i = 0; i < (int)COUNT_OF(PANELS); i++)
        draw_panel(screen, &PANELS[i], row + i / across * (height + 1), i % across * (width + 2),
                   width, height);
    row += down * (height + 1);
    draw_throttle(screen, row);
    return row + 2;
}

static void draw_gpu(const Monitor *monitor, int row, bool marked) {
    const Reading *reading = &monitor->reading;
    const char *name = monitor->gpu.name + (strncmp(monitor->gpu.name, "NVIDIA ", 7) ? 0 : 7);
    draw_text(row, 0, COLS, marked ? A_BOLD : 0, "%c%2d %.19s", marked ? '>' : ' ',
              monitor->gpu.index, name);
    if (reading->lost) {
        draw_text(row, 24, COLS, A_BOLD | COLOR_PAIR(RED), "lost: it does not answer");
        return;
    }
    draw_text(
        row, 24, COLS, marked ? A_BOLD : 0, "%4s %9s %6s %5s %9s",
        format_reading(reading, GAUGE_LOAD).text, format_reading(reading, GAUGE_MEMORY_USED).text,
        format_reading(reading, GAUGE_POWER).text, format_reading(reading, GAUGE_TEMPERATURE).text,
        format_reading(reading, GAUGE_SM_CLOCK).text);
    draw_text(row, 63, COLS, throttle_slows(reading->throttle) ? COLOR_PAIR(RED) : 0, "%s",
              !is_known(reading->throttle) ? "n/a" : throttle_text(reading->throttle).text);
}

static int draw_gpus(const Screen *screen, int row) {
    int count = (int)arrlen(screen->monitors), room = LINES / 2 > 1 ? LINES / 2 : 1;
    int first = screen->chosen < room ? 0 : screen->chosen - room + 1;
    draw_text(row++, 0, COLS, A_UNDERLINE, "%-24s%4s %9s %6s %5s %9s  %-*s", "GPU Name", "Load",
              "Memory", "Power", "Temp", "SM clock", COLS, "Throttle");
    for (int i = first; i < count && i < first + room; i++)
        draw_gpu(&screen->monitors[i], row++, count > 1 && i == screen->chosen);
    return row;
}

static int count_processes(const Screen *screen) {
    int count = 0;
    arreach(monitor, screen->monitors) count += (int)arrlen(monitor->processes);
    return count;
}

// The chosen GPU's come first.
static void draw_processes(const Screen *screen, int row) {
    int left = count_processes(screen), count = (int)arrlen(screen->monitors);
    draw_text(row++, 0, COLS, A_UNDERLINE, "%3s %8s %-4s %9s  %-*s", "GPU", "PID", "Type", "Memory",
              COLS, "Process");
    if (!left) draw_text(row, 4, COLS, A_DIM, "No processes");
    for (int i = 0; i < count; i++) {
        const Monitor *monitor = &screen->monitors[(screen->chosen + i) % count];
        arreach(process, monitor->processes) {
            if (row == LINES - 1 && left > 1) draw_text(row++, 4, COLS, A_DIM, "and %d more", left);
            draw_text(row++, 0, COLS, 0, "%3d %8u %-4s %9s  %s", monitor->gpu.index, process->pid,
                      process->graphics ? (process->compute ? "C+G" : "G") : "C",
                      format_gauge(GAUGE_MEMORY_USED, process->memory_bytes).text,
                      process->name ? process->name : "(outside this container)");
            left--;
        }
    }
}

static void draw_screen(const Screen *screen) {
    char clock[16];
    time_t now = time(NULL);
    struct tm parts;
    strftime(clock, sizeof clock, "%T", localtime_r(&now, &parts));
    erase();
    draw_text(0, 0, COLS, 0, "warpsight watch  %s  every %g s  %sq: quit", clock, screen->interval,
              arrlen(screen->monitors) > 1 ? "up, down: choose a GPU  " : "");
    int row = draw_gpus(screen, 1) + (LINES > 24);
    int wanted = count_processes(screen), most = LINES / 8 > 1 ? LINES / 8 : 1;
    int process_rows = 1 + (wanted < 1 ? 1 : (wanted < most ? wanted : most));
    row = draw_graphs(screen, row, LINES - row - process_rows);
    draw_processes(screen, row);
    refresh();
}

Screen *screen_open(const Monitor *monitors, double interval_seconds) {
    setlocale(LC_CTYPE, "");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal) return NULL;
    if (!tigetstr("cup")) return endwin(), delscreen(terminal), NULL;
    cbreak(), noecho(), curs_set(0), keypad(stdscr, TRUE);
    if (!getenv("NO_COLOR") && start_color() == OK && use_default_colors() == OK) {
        init_pair(GREEN, COLOR_GREEN, -1), init_pair(YELLOW, COLOR_YELLOW, -1);
        init_pair(CYAN, COLOR_CYAN, -1), init_pair(RED, COLOR_RED, -1);
    }
    Screen *screen = xmalloc(sizeof *screen);
    *screen = (Screen){.terminal = terminal,
                       .monitors = monitors,
                       .history = xcalloc(arrlenu(monitors), sizeof *screen->history),
                       .interval = interval_seconds,
                       .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    return screen;
}

void screen_update(Screen *screen) {
    for (ptrdiff_t i = 0; i < arrlen(screen->monitors); i++)
        screen->history[i][screen->samples % HISTORY] = screen->monitors[i].reading;
    screen->samples++;
    draw_screen(screen);
}

bool screen_wait(Screen *screen, int milliseconds) {
    // Input that is no terminal, or one that has hung up, is always at its end: do not spin on it.
    bool has_keys = isatty(STDIN_FILENO);
    if (!has_keys) usleep(1000 * (milliseconds < 200 ? milliseconds : 200));
    timeout(has_keys ? milliseconds : 0);
    int key = getch(), count = (int)arrlen(screen->monitors);
    if (key == 'q' || key == 'Q' || !isatty(STDOUT_FILENO)) return false;
    if (key == KEY_DOWN || key == 'j' || key == '\t') screen->chosen = (screen->chosen + 1) % count;
    if (key == KEY_UP || key == 'k') screen->chosen = (screen->chosen + count - 1) % count;
    if (key != ERR) draw_screen(screen);
    return true;
}

void screen_close(Screen *screen) {
    endwin();
    delscreen(screen->terminal);
    free(screen->history);
    free(screen);
}
