// What a function of one of NVIDIA's libraries does if the software device cannot serve it.
#pragma once

// Tells the user. A program that reads the result gets the library's status for "not supported";
// any other ends here. `name` lasts as long as the process.
int vendor_refuse_call(const char *name, const void *return_address);

// Code that does that for the name, to be jumped to in the function's place. NULL if there is no
// room for it, or on another processor than x86-64. Only one thread at a time loads libraries, and
// so it needs no lock.
void *vendor_refusal_for(const char *name);
