/* Slow algorithms that a program has written out by hand, as the source around a line shows them.
 */
#pragma once

#include "analysis/causes/software/source/passage.h"

enum algorithm {
    ALGORITHM_NONE,
    ALGORITHM_QUADRATIC_SORT, /* by insertion, exchange or selection */
    ALGORITHM_SHIFT,          /* of each item to its neighbour's place */
    ALGORITHM_TAKE_LEAST,     /* a scan for the next item to take */
    ALGORITHM_RECOMPUTATION,  /* a recursion whose branches reach the same arguments */
    ALGORITHM_BIT_BY_BIT,     /* through a byte, as for a checksum */
};

enum algorithm algorithm_find(const struct passage *passage);
