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

/* The code that the functions are diverted through. */
struct detour_slots {
    uint8_t *start;
    size_t size;
};

/* Diverts all of them, or none and gives no slots. They lie in one module, which begins at
 * `module_start`. */
struct detour_slots detours_install(const struct detour *detours, size_t count,
                                    uintptr_t module_start);
/* The way to call the original of one of them. */
uintptr_t detour_original(struct detour_slots slots, size_t index);
