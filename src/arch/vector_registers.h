/* The vector and mask registers of an x86-64 thread. Only a stop shows them: perf's samples don't.
 */
#pragma once

#include <stdint.h>

/* What the processor lacks is 0. */
struct vector_registers {
    uint8_t vectors[32][64];
    uint64_t masks[8];
};
