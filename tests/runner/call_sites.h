// A call that is inlined from another file, through two functions.
#pragma once

__attribute__((always_inline)) inline void upload(char *bytes) {
    cudaMemcpy(bytes, "text", 4, cudaMemcpyHostToDevice); // in upload
}
