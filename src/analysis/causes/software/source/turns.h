/* What the source shows of the values that one turn of a loop leaves for the next. */
#pragma once

#include "analysis/causes/software/source/passage.h"

/* Each turn changes only its own variables, its own items of arrays, and sums that it does not
 * read. What its calls change is not looked at. */
bool turns_are_independent(const struct passage *passage, struct source_loop loop);
/* They are, and each calls nothing but mathematics, and stores a result of its own. */
bool turns_fill_array(const struct passage *passage, struct source_loop loop);
/* Whether the function, up to the line, changes something that outlasts a call. */
bool function_keeps_state(const struct passage *passage);
/* What the variables that the inner loop works out follow while the outer loop, or the function,
 * runs, as enum dependence. ON_STATE if it changes anything else. */
unsigned loop_inputs(const struct passage *passage, struct source_loop inner,
                     struct source_loop outer);
