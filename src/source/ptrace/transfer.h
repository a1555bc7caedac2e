/* A read or write that would have run to its end, had a stop not cut it short. */
#pragma once

#include "source/watch.h"

/* The call that moves the next piece after `done` bytes. False when nothing is left, or when the
 * call may return short by itself, so that the program has to expect it. */
bool transfer_next_piece(const struct watch *watch, enum machine machine, const struct call *call,
                         uint64_t done, struct call *piece, uint64_t *size);
