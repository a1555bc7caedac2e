/* The stubs of a procedure linkage table. */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"

enum {
    STUB_MAX_SIZE = 16
};

/* Stubs begin at multiples of this. */
unsigned stub_alignment(enum machine machine);

/* The slot that a stub at `address` jumps through, or 0 when no stub begins there.
 * `offset_table` is what position-independent i386 code keeps in EBX. */
uint64_t stub_slot(enum machine machine, struct cursor code, uint64_t address,
                   uint64_t offset_table);
