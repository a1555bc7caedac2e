/* The one binary search. */
#pragma once

#include <stdint.h>

/* How many of the indices 0 to `count` - 1 satisfy `is_before`, which is an expression in `index`
 * that holds up to some point and never after it. That is also the first index that does not.
 *
 *     size_t first = PARTITION_POINT(i, times.count, times.items[i] < wanted); */
#define PARTITION_POINT(index, count, is_before)                                                   \
    __extension__({                                                                                \
        uint64_t low_ = 0;                                                                         \
        for (uint64_t high_ = (count); low_ < high_;) {                                            \
            const uint64_t index = low_ + (high_ - low_) / 2;                                      \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = index;                                                                     \
        }                                                                                          \
        low_;                                                                                      \
    })
