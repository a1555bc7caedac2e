#pragma once

#include "analysis/causes/words/draft.h"

/* For a hotspot with `is_script`. */
void describe_script(struct finding_draft *draft);
/* False, with nothing done, for any other wait. */
bool describe_interpreter_lock(struct finding_draft *draft, const struct wait_group *wait);
