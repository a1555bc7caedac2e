/* What must be known of all the code of an x86-64 module before any of it is overwritten: where
 * instructions lie, which of them may run elsewhere, and where control may arrive. In doubt, a
 * place counts as a target and an instruction as fixed. */
#pragma once

#include "code/routine.h"
#include "elf/symbols.h"
#include "unwind/table.h"

/* One set for each byte. */
enum byte_flag {
    BYTE_SIZE = 0xf, /* of the instruction that starts here */
    BYTE_MOVABLE = 1 << 4,
    BYTE_ENDS = 1 << 5, /* nothing follows it */
    BYTE_CALLS = 1 << 6,
    BYTE_PADDING = 1 << 7,
    BYTE_DEAD = 1 << 8,        /* part of padding that never runs */
    BYTE_TARGET = 1 << 9,      /* control may arrive other than from the instruction before */
    BYTE_ENTERED = 1 << 10,    /* it is called, or data holds its address */
    BYTE_REFERENCED = 1 << 11, /* an instruction takes its address */
    BYTE_JUMPED_TO = 1 << 12,
    BYTE_SHARES_FRAME = 1 << 13, /* a jump comes here as to another part of its own function */
    BYTE_TAKEN = 1 << 14,        /* by a patch */
};

struct mapped_function {
    struct elf_symbol symbol;
    bool is_nested;     /* it starts inside the one before */
    bool is_doubtful;   /* it holds bytes that are no instructions */
    bool uses_red_zone; /* it keeps data under the stack pointer */
    bool needs_flags;   /* its first instructions read them */
    bool rejoins;       /* it jumps into the middle of another function */
};

/* A jump that may lead to a function's entry. */
struct mapped_jump {
    uint64_t address, target; /* the target is 0 when it is computed */
    uint32_t function;
};

struct code_map {
    struct elf_module *elf;
    struct unwind_table *rules;
    struct address_range span;
    uint16_t *flags;
    struct VECTOR(struct mapped_function) functions; /* in order of address */
    struct VECTOR(struct mapped_jump) jumps;
    struct addresses tables; /* all that functions with computed jumps refer to */
    bool uses_gs;
};

/* Borrows the module. The decoder must be prepared. */
void code_map_build(struct code_map *map, struct elf_module *elf);
void code_map_free(struct code_map *map);

/* 0 outside the code. */
static inline unsigned code_map_at(const struct code_map *map, uint64_t address)
{
    return range_holds(map->span, address) ? map->flags[address - map->span.start] : 0;
}

static inline void code_map_mark(struct code_map *map, uint64_t address, unsigned flags)
{
    if (range_holds(map->span, address))
        map->flags[address - map->span.start] |= (uint16_t)flags;
}

/* The index of the function that starts at an address, or NO_INDEX. */
uint32_t code_map_function(const struct code_map *map, uint64_t address);

enum frame_state {
    FRAME_UNKNOWN, /* the unwind tables do not cover it */
    FRAME_BARE,    /* only the return address is on the stack, as at a call or a tail call */
    FRAME_BUILT,
};

enum frame_state code_map_frame(const struct code_map *map, uint64_t address);

/* Decodes from the file. */
struct instruction module_instruction(const struct elf_module *elf, uint64_t address);
