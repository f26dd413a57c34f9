// Both sides of the board of running launches.
#include "record/launch_board.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/settings.h"

enum { BOARD_BYTES = BOARD_SLOTS * sizeof(BoardSlot), MOST_WAIT_MS = 500 };

// The spool's reader passes over a name that starts with a dot.
static LaunchBoard map_board(const char *folder, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.launches", folder);
    int file = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (file < 0) return (LaunchBoard){0};
    // With a full disk, a write to a hole in the file would be SIGBUS.
    bool whole = flags & O_CREAT ? posix_fallocate(file, 0, BOARD_BYTES) == 0
                                 : lseek(file, 0, SEEK_END) == BOARD_BYTES;
    void *slots =
        whole ? mmap(NULL, BOARD_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (slots == MAP_FAILED) return close(file), (LaunchBoard){0};
    return (LaunchBoard){slots, file};
}

// A process holds a lock on the byte at its pid. Unlike its slots, that goes if it dies or execs.
static struct flock sign_of_life(uint32_t pid, short type) {
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = pid, .l_len = 1};
}

// ---- In the program ----

static LaunchBoard joined;
static uint32_t own_pid;
static BoardSlot *_Atomic own_slots; // those of `joined`, or else some that nobody else sees

static void join_board(void) {
    int saved = errno;
    const char *folder = getenv(SETTING_SPOOL);
    if (folder) joined = map_board(folder, 0);
    own_pid = (uint32_t)getpid();
    struct flock lock = sign_of_life(own_pid, F_RDLCK);
    if (joined.slots && fcntl(joined.file, F_SETLK, &lock)) board_close(&joined);
    static BoardSlot unseen[BOARD_SLOTS];
    own_slots = joined.slots ?: unseen;
    errno = saved;
}

BoardSlot *board_post_launch(const char *symbol, uint64_t blocks, int64_t now) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_board);
    for (int i = 0; i < BOARD_SLOTS; i++) {
        BoardSlot *slot = &own_slots[i];
        if (slot->owner || !atomic_compare_exchange_strong(&slot->owner, &(uint32_t){0}, own_pid))
            continue;
        atomic_store_explicit(&slot->blocks_ended, 0, memory_order_relaxed);
        slot->blocks = blocks;
        slot->started = now;
        memccpy(slot->symbol, symbol, '\0', sizeof slot->symbol);
        slot->turn++;
        return slot;
    }
    return NULL;
}

void board_end_launch(BoardSlot *slot) {
    if (!slot) return;
    int saved = errno;
    uint32_t turn = slot->turn++;
    for (int waited = 0; slot->shown == turn && waited < MOST_WAIT_MS; waited++) usleep(1000);
    atomic_store_explicit(&slot->owner, 0, memory_order_release);
    errno = saved;
}

uint64_t board_blocks_ended(void) {
    const BoardSlot *slots = own_slots;
    uint64_t blocks = 0;
    for (int i = 0; slots && i < BOARD_SLOTS; i++)
        if (slots[i].owner == own_pid) blocks += slots[i].blocks_ended;
    return blocks;
}

// ---- In the launcher ----

LaunchBoard board_create(const char *spool_folder) {
    return map_board(spool_folder, O_CREAT | O_EXCL);
}

void board_close(LaunchBoard *board) {
    if (!board->slots) return;
    munmap(board->slots, BOARD_BYTES);
    close(board->file);
    *board = (LaunchBoard){0};
}

static bool owner_is_alive(const LaunchBoard *board, const BoardSlot *slot) {
    struct flock lock = sign_of_life(slot->owner, F_WRLCK);
    return fcntl(board->file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// False if no launch is in the slot, or it changed while it was read.
static bool read_posted_launch(const LaunchBoard *board, int index, PostedLaunch *launch) {
    const BoardSlot *slot = &board->slots[index];
    uint32_t turn = slot->turn;
    if (turn % 2 == 0) return false;
    *launch = (PostedLaunch){index, turn, slot->blocks, slot->blocks_ended, slot->started, ""};
    memcpy(launch->symbol, slot->symbol, sizeof launch->symbol - 1);
    return owner_is_alive(board, slot) && slot->turn == turn;
}

unsigned board_find_launches(const LaunchBoard *board, int64_t before, PostedLaunch *oldest) {
    unsigned count = 0;
    PostedLaunch launch;
    for (int i = 0; board->slots && i < BOARD_SLOTS; i++) {
        if (!read_posted_launch(board, i, &launch) || launch.started >= before) continue;
        if (!count++ || launch.started < oldest->started) *oldest = launch;
    }
    return count;
}

// Each side writes its own word and then reads the other's, so at least one sees both.
bool board_mark_shown(const LaunchBoard *board, const PostedLaunch *launch) {
    BoardSlot *slot = &board->slots[launch->slot];
    slot->shown = launch->turn;
    return slot->turn == launch->turn;
}

void board_mark_erased(const LaunchBoard *board, const PostedLaunch *launch) {
    board->slots[launch->slot].shown = 0;
}
