/* A routine is the machine code of one function, cold parts included, with what its bytes alone
 * do not say: the targets of its jump tables, and which of its calls never return. */
#pragma once

#include "base/vector.h"
#include "code/instruction.h"

#define NO_INDEX UINT32_MAX

/* The bytes are borrowed. */
struct routine_part {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct addresses VECTOR(uint64_t);

/* Where a jump through a table may go. A call with no targets never returns. */
struct routine_jump {
    uint64_t address;
    struct addresses targets;
};

struct routine {
    enum machine machine;
    uint64_t entry;
    struct VECTOR(struct routine_part) parts;
    struct VECTOR(struct routine_jump) jumps;
    struct VECTOR(struct instruction) instructions; /* in order of address */
};

/* Fills `instructions` from `parts`. */
void routine_decode(struct routine *routine);
void routine_free(struct routine *routine);

/* The index of the instruction that holds an address, or NO_INDEX. */
uint32_t routine_find(const struct routine *routine, uint64_t address);
/* The same, but only if the instruction starts there. */
uint32_t routine_find_start(const struct routine *routine, uint64_t address);
/* Whether an instruction lies right after the one before it. */
bool routine_adjoins(const struct routine *routine, uint32_t index);

/* Sorts them, and drops those that repeat. */
void addresses_sort_unique(struct addresses *addresses);
