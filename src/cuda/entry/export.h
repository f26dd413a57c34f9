// Marks what the program may call. All else in the library is hidden.
#pragma once

#define EXPORT __attribute__((visibility("default")))
