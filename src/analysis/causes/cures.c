#include "analysis/causes/cures.h"

const char *cure_name(enum cure cure)
{
    static const char *const names[CURE_COUNT] = {
        [CURE_AVOID_COPY] = "avoid-copy",
        [CURE_REUSE_ALLOCATION] = "reuse-allocation",
        [CURE_CHANGE_CONTAINER] = "change-container",
        [CURE_HOIST] = "hoist",
        [CURE_AVOID_EXCEPTIONS] = "avoid-exceptions",
        [CURE_CHEAPER_CALL] = "cheaper-call",
        [CURE_BATCH_CALLS] = "batch-calls",
        [CURE_INLINE] = "inline",
        [CURE_OPTIMISE_BUILD] = "optimise-build",
        [CURE_VECTORISE] = "vectorise",
        [CURE_BREAK_CHAIN] = "break-chain",
        [CURE_AVOID_DIVISION] = "avoid-division",
        [CURE_REMOVE_BRANCH] = "remove-branch",
        [CURE_GROUP_BY_KIND] = "group-by-kind",
        [CURE_SHRINK_DATA] = "shrink-data",
        [CURE_REORDER_LOOPS] = "reorder-loops",
        [CURE_PREFETCH] = "prefetch",
        [CURE_HUGE_PAGES] = "huge-pages",
        [CURE_PAD_SHARED] = "pad-shared",
        [CURE_SHORTEN_LOCK] = "shorten-lock",
        [CURE_BALANCE] = "balance",
        [CURE_PARALLELISE] = "parallelise",
        [CURE_OVERLAP_WAIT] = "overlap-wait",
    };
    return names[cure];
}
