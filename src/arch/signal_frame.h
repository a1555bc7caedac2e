/* Finds where a thread was before a signal handler moved it to an alternate stack. */
#pragma once

#include "arch/registers.h"

#include <stddef.h>

/* `stack` is a copy from `sp` on. Returns the interrupted stack pointer, or 0. It only says what
 * else is worth copying: the unwinder follows the frame by itself. */
uint64_t signal_frame_outer_sp(enum machine machine, uint64_t sp, const uint8_t *stack,
                               size_t size);
