// The launches that are running now, in a file that the launcher and the program's processes map.
//
// The launcher makes the file only if it has a terminal to show them on. A launch writes its slot
// at its start and its end, and counts its blocks straight into it, so nothing in the program has
// to watch the time.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BOARD_SLOTS = 128, BOARD_NAME_BYTES = 1025 };

typedef struct {
    _Alignas(64) _Atomic uint64_t blocks_ended;
    _Atomic uint32_t owner; // a pid, or 0 if the slot is free
    _Atomic uint32_t turn;  // grows at a start and at an end: odd while a launch runs
    _Atomic uint32_t shown; // the `turn` of a launch that is on the terminal, or 0
    uint64_t blocks;
    int64_t started;
    char symbol[BOARD_NAME_BYTES];
} BoardSlot;

// ---- In the program ----

// `now` is by CLOCK_MONOTONIC. NULL if no slot is free. Safe across threads.
BoardSlot *board_post_launch(const char *symbol, uint64_t blocks, int64_t now);
// If the launch is on the terminal, this waits a moment for the launcher to take it off, so that
// what the program prints next finds a clean line. Takes NULL.
void board_end_launch(BoardSlot *slot);
// Summed over the launches that this process is running.
uint64_t board_blocks_ended(void);

// ---- In the launcher ----

typedef struct {
    BoardSlot *slots; // NULL if there is no board
    int file;
} LaunchBoard;

typedef struct {
    int slot;
    uint32_t turn;
    uint64_t blocks, blocks_ended;
    int64_t started;
    char symbol[BOARD_NAME_BYTES];
} PostedLaunch;

// Before the program starts.
LaunchBoard board_create(const char *spool_folder);
void board_close(LaunchBoard *board);
// How many launches of living processes began before that time. `oldest` is the first of them.
unsigned board_find_launches(const LaunchBoard *board, int64_t before, PostedLaunch *oldest);
// Comes before showing a launch. False if it has just ended.
bool board_mark_shown(const LaunchBoard *board, const PostedLaunch *launch);
// Comes after taking it off the terminal.
void board_mark_erased(const LaunchBoard *board, const PostedLaunch *launch);
