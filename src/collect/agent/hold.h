/* How a program under --heap has its pages scanned before it gives them back, so that a brief peak
 * is not missed. A thread puts a request into a free slot, and waits until the recorder clears it.
 * This lies in the agent's area, so the program can write anything here. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    HOLD_SLOTS = 16,
    HOLD_UNIT_BITS = 20, /* a request gives its size in these units */
};

/* A request has the pid in its upper half, and in the lower this flag and a size. */
#define HOLD_EXITS (UINT32_C(1) << 31)

struct agent_hold {
    _Alignas(64) _Atomic uint64_t open_until_ns; /* nobody answers after this */
    _Atomic uint64_t least_bytes;                /* less is not worth a request */
    _Atomic uint64_t requests[HOLD_SLOTS];
};
