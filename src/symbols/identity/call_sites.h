/* What a call instruction says of the function that it calls. */
#pragma once

#include "symbols/identity/folding.h"

/* `place` is that of the call's last byte, and `scopes` are those around it, from the unit inward.
 * Sets the callee, and takes out a frame that would pass for recursion. */
void describe_call(struct folding *folding, const struct dwarf_scopes *scopes,
                   struct source_place *place);
