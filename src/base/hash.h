// FNV-1a, for keys that must tell any two byte strings apart: stb_ds's hash ignores the word after
// a negative int or float.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);
// Adds what changes whenever a file does, without reading it.
uint64_t hash_file_status(uint64_t hash, const char *path);
