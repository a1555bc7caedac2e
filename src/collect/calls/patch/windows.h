/* A window is a run of whole instructions that is entered only at its start. Its first bytes become
 * a jump to a trampoline, where its instructions run instead. */
#pragma once

#include "base/map.h"
#include "collect/calls/patch/code_map.h"

enum {
    NEAR_JUMP_SIZE = 5,
    SHORT_JUMP_SIZE = 2,
    LONGEST_INSTRUCTION = 15,
};

struct patch_window {
    uint64_t address;
    uint64_t island; /* where a window with room for only a short jump has its long one, or 0 */
    uint32_t size;
    uint32_t function;    /* the plan's number of the function that it counts, or NO_INDEX */
    bool is_loader_hook;  /* it tells the tracer of libraries */
    bool ends_in_call;    /* and has no other way out */
    uint32_t start, body; /* offsets among the trampolines: its own, and that past the counting */
};

struct patch_windows {
    struct VECTOR(struct patch_window) list;
    struct map by_start, by_end; /* indexes */
};

/* Each is tried on all instructions before the next, which is slower or takes more from others. */
enum window_kind {
    WINDOW_PLAIN,
    WINDOW_WITH_ISLAND,
    WINDOW_WITH_CALL, /* only at a function's entry, where nothing lies under the stack pointer */
    WINDOW_KINDS,
};

/* Puts the instruction at an address into a window, unless it is in one. False when it cannot. */
bool windows_cover(struct patch_windows *windows, struct code_map *map, uint64_t address,
                   enum window_kind kind);
/* NULL when none starts there. */
struct patch_window *windows_at(const struct patch_windows *windows, uint64_t address);
void windows_free(struct patch_windows *windows);
