// Preloaded into clpeak by `versus-clpeak --random-data`. clpeak clears the array that it copies, and
// some processors move zeros faster than other data. This fills that array with scrambled words instead.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

// clpeak and the drivers clear nothing else of this size.
static const size_t LEAST_ARRAY_BYTES = 1 << 27;

void *memset(void *start, int value, size_t bytes) {
    static void *(*next)(void *, int, size_t);
    if (!next) next = dlsym(RTLD_NEXT, "memset");
    if (bytes < LEAST_ARRAY_BYTES) return next(start, value, bytes);
    uint32_t *words = start;
    for (size_t index = 0; index < bytes / 4; index++) words[index] = (index * 0x9e3779b1u) ^ (index >> 7);
    return start;
}
