// What a kernel of code.c is linked with.
__device__ unsigned base = 21;
extern "C" __device__ unsigned twice(unsigned x) { return 2 * x; }
