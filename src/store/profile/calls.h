/* Corrects stacks by what their call sites say. */
#pragma once

#include "store/rows.h"

/* Linkers fold identical functions into one piece of code. A frame in such code gets the function
 * that its caller names, and a frame that only leads into another part of its own function is
 * skipped. */
void settle_calls(struct store *store);
/* Whether the function is one of several that share their code, or stands for them all. */
bool function_is_folded(const struct store *store, function_id function);
/* For a folded function, the row that stands for all that share its code; otherwise itself. */
function_id function_or_its_folding(const struct store *store, function_id function);
