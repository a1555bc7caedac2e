/* A loop's GB/s and GFLOP/s, beside what one core of the machine can do. */
#pragma once

#include "analysis/causes/words/draft.h"

/* Adds a sentence for each of the two that says something of the hotspot. Notes in the finding
 * where its time is, and whether it is numeric. */
void describe_throughput(struct finding_draft *draft);
