/* To the kernel, a lock and a condition are both futexes. The functions that wait tell them apart.
 */
#pragma once

#include "process/modules.h"

/* WAIT_LOCK only where a function near the leaf says so, and otherwise WAIT_CONDITION. */
enum wait_kind futex_wait_kind(const struct store *store, const struct modules *modules,
                               stack_id stack);
