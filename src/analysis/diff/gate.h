/* --fail-above: whether the whole got slower by more than a limit. */
#pragma once

#include "analysis/diff/diff.h"

enum gate_outcome {
    GATE_PASSED,
    GATE_UNDECIDED,
    GATE_FAILED,
};

struct gate {
    double limit; /* percent */
    enum gate_outcome outcome;
    bool on_elapsed; /* otherwise the metric's total decided */
    /* When undecided: how many runs a side, taken in turn, would decide if the change is as it
     * seems. 0 when it lies too near the limit for any. */
    size_t runs_needed;
};

/* Unless the user chose a metric other than wall time, slower means that the program took longer.
 * CPU time, which is steadier, may then confirm what the elapsed time only suggests. */
struct gate gate_decide(const struct diff *diff, double limit, bool metric_was_chosen);
