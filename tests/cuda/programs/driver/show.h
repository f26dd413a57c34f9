// Prints what driver calls return, in a form that is the same on any device that behaves alike.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The programs describe a usual call, and then override a member or leave some out.
#pragma GCC diagnostic ignored "-Woverride-init"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// The call and its result. True if it succeeded.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// The same and, after success, a value that the call gave.
#define GET(value, ...) (show(#__VA_ARGS__, (__VA_ARGS__)) ? show_value(#value, (value)) : (void)0)
#define VALUE(...) show_value(#__VA_ARGS__, (long long)(__VA_ARGS__))
// A call that prepares others, and is shown only if it fails.
#define MUST(...) must(#__VA_ARGS__, (__VA_ARGS__))
// The questions that `driver NAME` asks.
#define GROUP(name)                                                                             \
    static void ask_##name(void);                                                               \
    __attribute__((constructor)) static void add_##name(void) { add_group(#name, ask_##name); } \
    static void ask_##name(void)
#define ARGS(...) ((void *[]){__VA_ARGS__})
#define ADDRESS(pointer) ((CUdeviceptr)(pointer))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MIB = 1 << 20 };

bool show(const char *call, int result);
void show_value(const char *name, long long value);
void must(const char *call, int result);
void add_group(const char *name, void (*ask)(void));
const char *result_name(int result);

// Answers land in these.
extern int number;
extern unsigned flags;
extern size_t size;
extern CUdeviceptr address;
extern void *pointer;
extern const char *text;

// Set by start(): the primary context, the module of kernels.cu, and 4 KiB of zeros on the device.
extern CUcontext primary;
extern CUmodule module;
extern CUdeviceptr cells;
void start(void);

extern const CUmemLocation on_device, on_host, on_no_device;

// A file of the working folder, with a NUL after it. Its length is left in `file_size`.
void *file_bytes(const char *name);
extern size_t file_size;
CUfunction kernel(const char *name);
// Launches one thread.
CUresult run(CUfunction function, CUstream stream, void **arguments);
// Waits for the context, and reads an int.
int peek(CUdeviceptr from);
// Keeps a stream busy until open_gate().
void close_gate(CUstream stream);
void open_gate(void);
void in_thread(void (*function)(void));
// A host function that adds one to an int.
void increment(void *cell);
