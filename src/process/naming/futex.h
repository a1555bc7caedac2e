/* Tells a wait for a lock from a wait for a condition. To the kernel both are futexes, so this goes
 * by the names of the functions that wait. */
#pragma once

#include "process/modules.h"

/* WAIT_LOCK only where a function near the leaf says so, and otherwise WAIT_CONDITION. */
enum wait_kind futex_wait_kind(const struct store *store, const struct modules *modules,
                               stack_id stack);
