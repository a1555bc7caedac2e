/* What the slowest frames or tasks did that the median ones did not. */
#pragma once

#include "query/select/marks.h"

struct extra_work {
    function_id function; /* the innermost of the program's own */
    enum wait_kind wait;  /* WAIT_NONE: it ran */
    text_id object;
    bool elsewhere;            /* on another thread than the one that began the frame */
    double slow_ns, median_ns; /* the mean for one frame or task of each kind */
};

struct slow_marks {
    struct mark_series slow, median;        /* `slow` is empty when none stands out */
    double slow_ns, median_ns;              /* their mean lengths */
    struct VECTOR(struct extra_work) extra; /* largest difference first; none within chance */
};

/* With `percent` 0, the slow ones are those of the slowest twentieth that are well above the
 * median. The query should not itself be narrowed by --slowest. */
void query_slow_marks(const struct query *query, enum mark_type type, struct mark_series series,
                      double percent, struct slow_marks *result);
void slow_marks_free(struct slow_marks *result);
