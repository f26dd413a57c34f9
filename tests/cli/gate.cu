// gate HOW: runs one uncoalesced kernel, or fails to, in that way.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__global__ void strided(int *a) { a[(blockIdx.x * 256 + threadIdx.x) * 32] = 1; }

__global__ void fine(int *a) { a[blockIdx.x * 256 + threadIdx.x] = 1; }

__global__ void dies() { __trap(); } // trap

static volatile sig_atomic_t asked_to_end;

static void note_signal(int) { asked_to_end = 1; }

static const char *how;

static bool is(const char *word) { return !strcmp(how, word); }

// Four launches fail for one reason. The error is seen at once, by a peek, after other calls, and
// never.
static void refuse_launches(int *a) {
    fine<<<1, 2048>>>(a); // noticed
    cudaGetLastError();
    fine<<<1, 2048>>>(a); // noticed
    cudaPeekAtLastError();
    fine<<<1, 2048>>>(a); // noticed
    cudaDeviceSynchronize(), cudaGetLastError();
    for (int i = 0; i < 100; i++) fine<<<1, 2048>>>(a); // unnoticed
}

int main(int, char **argv) {
    how = argv[1];
    puts("{ the program's own output");
    if (is("skip")) return 0;
    int *a, here = 0;
    cudaMalloc(&a, 1 << 22);
    if (is("allocate")) return cudaFree(a);
    if (is("copy") || is("upload")) cudaMemcpy(a, &here, sizeof here, cudaMemcpyHostToDevice);
    if (is("copy")) return cudaFree(a);

    for (int i = 0; i < (is("beside") ? 20 : is("many") ? 100 : 1); i++)
        fine<<<is("beside") ? 4096 : 4, 256>>>(a);
    if (is("plain") || is("beside") || is("quit")) strided<<<4, 256>>>(a);
    if (is("misshapen")) strided<<<1, 2048>>>(a), cudaGetLastError();
    if (is("refusals")) refuse_launches(a);
    if (is("trap")) dies<<<1, 1>>>();
    if (is("fault")) strided<<<1, 256>>>(NULL);
    if (is("refused")) cudaGetExportTable(NULL, NULL);
    cudaDeviceSynchronize();

    if (is("obliging")) signal(SIGTERM, note_signal);
    if (is("hang") || is("obliging")) {
        printf("pid %d\n", getpid());
        fflush(stdout);
        while (!asked_to_end) usleep(1000);
    }
    if (is("quit")) _exit(0);
    cudaFree(a);
}
