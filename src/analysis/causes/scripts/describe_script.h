#pragma once

#include "analysis/causes/words/draft.h"

/* For a hotspot of a script, and a cause that is of its CPU time. */
void describe_script(struct finding_draft *draft, enum cause cause);
