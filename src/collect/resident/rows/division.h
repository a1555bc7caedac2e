/* Lays the live blocks of a process over its scanned pages, to tell what each page is for. */
#pragma once

#include "collect/memory/blocks.h"
#include "collect/resident/rows/touches.h"
#include "collect/resident/scan.h"
#include "process/address_space.h"
#include "store/tables/resident/resident_part.h"

struct process_division {
    process_id process;
    uint64_t time_ns;
    bool has_agent;
    uint64_t bytes[RESIDENT_USE_COUNT], unique_bytes[RESIDENT_USE_COUNT];
    struct VECTOR(struct resident_stack) stacks;
};

struct division_input {
    const struct scanned_process *scanned;
    const struct page_run *runs;       /* of the whole scan */
    const struct address_space *space; /* or NULL */
    const struct heap_blocks *blocks;  /* NULL without the agent */
    const struct touch_log *touches;
    thread_id thread; /* any of the process's own, for the blocks that it inherited */
};

/* Sets all but the process and the time, in a division that was zeroed. */
void division_make(const struct division_input *input, struct process_division *division);
void division_write(const struct process_division *division, struct store *store);
