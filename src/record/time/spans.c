#include "record/time/spans.h"

#include "record/time/charger.h"

#define SHORT_INTERVAL (500 * MICROSECOND)
#define LONGEST_MIXED_SPAN (2 * MILLISECOND)

static uint64_t outside_main_state(const struct span *span)
{
    uint64_t blocked = span->length_ns - span->running_ns - span->runnable_ns;
    return span->length_ns - GREATER(blocked, GREATER(span->running_ns, span->runnable_ns));
}

static bool may_join(const struct span *open, const struct span *next, const struct span *joined)
{
    if (open->start_ns + open->length_ns != next->start_ns)
        return false;
    if (open->length_ns < LONGEST_MIXED_SPAN && next->length_ns < SHORT_INTERVAL)
        return true;
    /* A brief interruption does not end a long state. */
    uint64_t stray = outside_main_state(joined);
    return stray <= joined->length_ns / 50 && stray < outside_main_state(open) + SHORT_INTERVAL / 2;
}

void spans_add(struct store *store, struct span *open, struct span next)
{
    if (!next.length_ns)
        return;
    struct span joined = *open;
    joined.length_ns += next.length_ns;
    joined.running_ns += next.running_ns;
    joined.runnable_ns += next.runnable_ns;
    if (open->length_ns && may_join(open, &next, &joined)) {
        *open = joined;
    } else {
        spans_close(store, open);
        *open = next;
    }
}

void spans_close(struct store *store, struct span *open)
{
    /* Each state's end is rounded, so that spans still adjoin and no state appears from nothing. */
    uint64_t start = saved_time(open->start_ns);
    uint64_t ran = saved_time(open->start_ns + open->running_ns);
    uint64_t queued = saved_time(open->start_ns + open->running_ns + open->runnable_ns);
    uint64_t end = saved_time(open->start_ns + open->length_ns);
    if (end > start)
        span_add(store,
                 &(struct span){start, end - start, ran - start, queued - ran, open->thread});
    open->length_ns = 0;
}
