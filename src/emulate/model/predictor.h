/* A branch predictor that keeps learning from one trace to the next. It believes the longest
 * history after which a branch has gone the same way twice running. */
#pragma once

#include "emulate/model/trace.h"

enum {
    PREDICTOR_ENTRIES = 1 << 15
};

struct prediction {
    uint16_t tag;
    uint16_t target; /* its low bits, which unlike a hash always tell near targets apart */
    uint8_t confidence;
};

/* A zeroed one knows nothing. */
struct predictor {
    struct prediction entries[PREDICTOR_ENTRIES];
};

/* Sets `is_mispredicted`. */
void predictor_run(struct predictor *predictor, struct trace *trace);
