/* The rest of a read or write of the program's memory. These are parts of remainder_plan(). */
#pragma once

#include "source/stop/calls/remainder.h"

/* Linux ends any transfer here. */
#define LARGEST_TRANSFER UINT64_C(0x7ffff000)

/* For a buffer, a vector or a message. */
enum remainder transfer_plan_bytes(const struct interrupted_call *interrupted, uint64_t done,
                                   struct detour *detour);
enum remainder transfer_plan_messages(const struct interrupted_call *interrupted, uint64_t done,
                                      struct detour *detour);
/* gVisor's sendmmsg goes on to the next message after one that was cut short, which leaves a hole
 * in a stream. */
bool transfer_may_skip_bytes(const struct interrupted_call *interrupted);
