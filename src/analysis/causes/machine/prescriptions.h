/* Chooses, of the edits that the model of the machine has timed, the one to advise. */
#pragma once

#include "analysis/causes/words/draft.h"

/* Prescribes it, without a verdict. Returns the cause that it cures, or CAUSE_UNKNOWN when no edit
 * is known to help. */
enum cause prescribe_for_machine(struct finding_draft *draft);
