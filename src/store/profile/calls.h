/* Corrects stacks by what their call sites say. */
#pragma once

#include "store/rows.h"

/* A frame in folded code gets the function that its caller names, and a frame that only leads into
 * another part of its own function is skipped. */
void settle_calls(struct store *store);
/* Whether it is one of several that share their code, or stands for them. */
bool function_is_folded(const struct store *store, function_id function);
/* What stands for a function wherever its caller does not name it: itself, unless it was folded. */
function_id function_or_its_folding(const struct store *store, function_id function);
