// The ways in which `warpsight watch` shows its samples.
#pragma once

#include "machine/monitor.h"

// One line for each GPU of a sample.
void watch_print_csv_header(void);
void watch_print_csv(const Monitor *monitors);
void watch_print_json(const Monitor *monitors);

// The live view, which takes over the terminal.
typedef struct Screen Screen;

// NULL if the terminal cannot be driven.
Screen *screen_open(const Monitor *monitors, double interval_seconds);
// Adds the monitors' readings to the graphs, and draws.
void screen_update(Screen *screen);
// Answers one key or resize, if it comes within that time. False if the user quits.
bool screen_wait(Screen *screen, int milliseconds);
void screen_close(Screen *screen);
