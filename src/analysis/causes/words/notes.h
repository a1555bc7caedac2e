/* The notes under an explanation: on how the program was built, and on what was not measured. */
#pragma once

#include "analysis/causes/hotspots.h"

void notes_add(const struct attribution *attribution, struct explanation *explanation);
/* Why the recorder could not emulate the hot code, or NULL if nothing kept it from that. */
const char *why_not_probed(const struct store *store);
