/* Diverts functions at their first instruction, for calls that the loader cannot redirect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct detour {
    uint8_t *function;
    size_t size;
    /* It gets the function's first five arguments, and as the sixth a way to call the original. */
    uintptr_t target;
    /* Unless this is set: then that way is stored here, and all six arguments are passed. */
    uintptr_t *original;
};

/* Diverts all of them or none. They lie in one module, which begins at `module_start`. */
bool detours_install(const struct detour *detours, size_t count, uintptr_t module_start);
