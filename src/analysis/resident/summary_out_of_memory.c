/* Why a program died matters more than why it was slow, so this comes first. */
#include "analysis/resident/leads.h"
#include "table/summary_part.h"

const struct summary_part summary_out_of_memory = {.order = -10, .add = resident_lead_death};
