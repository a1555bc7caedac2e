/* What the reader should know of the build, and of what could not be looked at. */
#pragma once

#include "analysis/causes/suspects.h"

void notes_add(const struct inquiry *inquiry, struct explanation *explanation);
/* NULL where emulation was not ruled out. */
const char *why_not_probed(const struct store *store);
