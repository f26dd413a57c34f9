// endings HOW: launches `early` 100 times, and then ends in that way.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void early(void) {}
__global__ void late(void) {}

__global__ void slow(unsigned milliseconds) {
    for (unsigned i = 0; i < 2 * milliseconds; i++) __nanosleep(500 * 1000);
}

int main(int argc, char **argv) {
    const char *how = argc > 1 ? argv[1] : "";
    for (int i = 0; i < 100; i++) early<<<1, 1>>>();
    cudaDeviceSynchronize();
    puts("launched");
    fflush(stdout);

    if (!strcmp(how, "crash")) raise(SIGSEGV);
    if (!strcmp(how, "unsynchronised")) slow<<<1, 1>>>(50);
    if (!strcmp(how, "reset")) cudaDeviceReset();
    if (!strcmp(how, "fork")) {
        if (fork() == 0) exit(0);
        wait(NULL);
    }
    if (!strcmp(how, "_exit")) _exit(0);
    if (!strcmp(how, "quick_exit")) quick_exit(0);
    if (!strcmp(how, "exec")) execl("/absent", "absent", NULL), execl(argv[0], argv[0], NULL);
    // These wait until more than a second lies between `early` and the end.
    if (!strcmp(how, "kill-busy"))
        for (int i = 0; i < 100; i++) slow<<<1, 1>>>(20);
    if (!strcmp(how, "kill-stuck")) slow<<<1, 1>>>(2000);
    if (!strncmp(how, "kill", 4)) usleep(1100 * 1000), raise(SIGKILL);
    // The first launch of `late` loads it, which waits for the GPU.
    if (!strcmp(how, "hang-loading")) slow<<<1, 1>>>(20000), late<<<1, 1>>>();
    if (!strncmp(how, "hang", 4)) pause();
    return 0;
}
