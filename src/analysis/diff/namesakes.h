/* Pairs the functions of two builds that share a short name: overloads, lambdas, static functions.
 * Their labels cannot do that, as each profile shows only what tells its own functions apart, and
 * lines move. */
#pragma once

#include "store/rows.h"

/* Appends, by id, the name that each function of one side is compared under. */
void pair_namesakes(const struct store *base, const struct store *new, bool of_base,
                    struct strings *names);
