/* A fault in a trampoline would show the program's handler an address that has no unwind table and
 * is not the instruction's own. So the instructions go back to their place, and fault again there.
 */
#pragma once

#include "collect/calls/inject/message.h"

struct installation {
    const struct counted_file *file;
    struct placement placement;
};

struct installations VECTOR(struct installation);

/* For a thread that is stopped with this signal. True if the signal must be dropped. */
bool fault_move_home(const struct installations *installed, const struct count_channel *channel,
                     uint32_t tid, int signal);
