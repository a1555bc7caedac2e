/* An inlined call has no entry to patch, so a report must say that it was not counted. */
#pragma once

#include "process/modules.h"

/* Adds an `uncounted` row for each function that was inlined into the one at an address. */
void inlined_list(struct store *store, run_id run, struct modules *modules, module_id module,
                  uint64_t address);
