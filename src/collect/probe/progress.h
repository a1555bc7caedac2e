/* Measures how fast code really runs. A trace shows how far a counter or an address moves for each
 * instruction, and the next sample's trace how far it has moved since. That is believed only of
 * values that nearly always move forward: one that restarts between samples tells nothing. */
#pragma once

#include "emulate/model/trace.h"

struct progress_series {
    struct decoded_instruction *decoded;
    uint64_t first, last;
    uint32_t first_step, last_step, count;
    int64_t longest_move;
    bool is_erratic;
};

struct progress {
    uint32_t trace;
    struct VECTOR(struct progress_series) series;
};

void progress_start(struct progress *progress, const struct trace *trace);
/* The instructions from the start of that trace to the start of this one, or 0 when not known.
 * `expected` is what the model makes of that. A NULL trace says that the sample lay in other code.
 */
double progress_finish(struct progress *progress, const struct trace *next, double expected);
void progress_free(struct progress *progress);
