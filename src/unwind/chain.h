/* Judges a list of return addresses that the kernel found by following frame pointers. It skips the
 * caller of every function that keeps none, and may go on through whatever the register held. */
#pragma once

#include "unwind/walk.h"

/* Fills the result as a walk would. Only the target's `find_code` is used. The leaf comes first. */
void unwind_check_chain(const struct unwind_target *target, const uint64_t *chain, size_t depth,
                        struct unwind_result *result);
