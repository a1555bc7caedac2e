/* The cures that change how work is divided among threads. Those of waits are in describe_wait().
 */
#pragma once

#include "analysis/causes/words/draft.h"

/* Says who waits for the hotspot, or that nobody does, and offers to share its work among them. */
void prescribe_for_threads(struct finding_draft *draft);
