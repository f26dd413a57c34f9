// What a test program asks of the stand-in for CUPTI, in place of calling CUDA.
#pragma once

// There are two contexts, of which one is current.
void standin_create_context(void);
void standin_retain_context(void); // creates it inside a call
void standin_destroy_context(void);
void standin_switch_context(void);
// Gives CUPTI a moment to empty the queue, and then replaces what it holds with ten faults.
void standin_fill_fault_queue(void);
// The callbacks of a driver call that succeeds. Correlations count from 1.
void standin_call(unsigned id, const void *parameters);
// A launch of one block that takes a microsecond.
void standin_launch(const char *symbol, unsigned threads);
// The launch that a cuLaunchKernel_params gives.
void standin_launch_as(const void *parameters, const char *symbol);
