/* Chooses the sampling period. The kernel keeps one period for an event and all that inherit it, so
 * it is drawn at random for each run, and away from every period that a program is likely to have.
 */
#pragma once

#include "base/random.h"

/* Within 6% of what `frequency` asks for. */
uint64_t period_choose(struct random *random, uint32_t frequency);
