/* A thread that holds a lock for long, and never has to wait for it itself. The graph knows
 * critical sections only from waits at their start, so this one shows only in who it keeps out. Its
 * edges would tie each of those waits to a point in the waiter's work, which an edit moves. */
#include "analysis/whatif/inference/inference.h"

enum {
    FEWEST_HOLDS = 3,
    BRIEF_HOLD_NS = 1000,
};

/* Of the holder's time in the code that it ran while the other thread waited. */
#define ALWAYS_IN_THE_WAY 0.8

static bool awaits_holder(const struct schedule *schedule, const struct segment *segment)
{
    return segment_awaits_thread(segment) && segment->wait->edge.kind == EDGE_LOCK &&
           segment->wait->waited_ns >= schedule->grain_ns / 2 &&
           schedule->strands[segment->wait->edge.waker].first;
}

static bool is_like(const struct schedule *schedule, const struct segment *segment,
                    const struct graph_wait *wait)
{
    return awaits_holder(schedule, segment) && segment->wait->stack == wait->stack &&
           segment->wait->edge.waker == wait->edge.waker;
}

/* Whether the holder hardly ever ran that code without the waiter waiting. Then the waiter needs
 * the lock all the time. */
static bool is_always_in_the_way(const struct schedule *schedule, const struct graph_wait *wait)
{
    const struct strand *waiter = &schedule->strands[wait->thread];
    const struct strand *holder = &schedule->strands[wait->edge.waker];
    const struct segment *segments = schedule->segments.items;
    const struct stack_time *samples = schedule->samples.items;
    AUTO(map_free) struct map activities = {0};
    size_t holds = 0, during = 0, all = 0;
    for (uint32_t at = waiter->first, i = holder->first_sample; at < waiter->last; at++) {
        if (!is_like(schedule, &segments[at], wait))
            continue;
        holds++;
        for (; i < holder->end_sample && samples[i].time_ns < segments[at].end_ns; i++)
            if (samples[i].time_ns >= segments[at].start_ns) {
                map_insert(&activities, schedule->activities[samples[i].stack]);
                during++;
            }
    }
    for (uint32_t i = holder->first_sample; i < holder->end_sample; i++)
        all += map_find(&activities, schedule->activities[samples[i].stack]) != NULL;
    return holds >= FEWEST_HOLDS && (double)during > ALWAYS_IN_THE_WAY * (double)all;
}

static void add_lock(struct schedule *schedule, const struct graph_wait *wait, uint8_t lock)
{
    const struct strand *waiter = &schedule->strands[wait->thread];
    struct segment *segments = schedule->segments.items;
    for (struct segment *own = &segments[waiter->first]; own < &segments[waiter->last]; own++) {
        if (is_like(schedule, own, wait)) {
            own->lock_ns = (float)own->wait->waited_ns;
            uint32_t end = segment_from(schedule, wait->edge.waker, own->wait->edge.time_ns);
            for (uint32_t at = segment_from(schedule, wait->edge.waker, own->start_ns); at < end;
                 at++) {
                segments[at].lock = lock;
                segments[at].held_running_ns = segments[at].running_ns;
                segments[at].held_outside_ns = segments[at].outside_ns;
            }
        } else if (!own->lock && own->running_ns > BRIEF_HOLD_NS) {
            own->lock = lock;
            own->held_running_ns = BRIEF_HOLD_NS;
            own->is_interleaved = true;
        }
    }
}

void infer_holders(struct schedule *schedule)
{
    AUTO(map_free) struct map lock_of_holder = {0}, tried = {0};
    uint8_t lock = MOST_GRAPH_LOCKS;
    vector_for_each (segment, &schedule->segments) {
        if (!awaits_holder(schedule, segment) ||
            map_insert(&tried, segment->thread)->value++ >= MOST_GRAPH_LOCKS ||
            !is_always_in_the_way(schedule, segment->wait))
            continue;
        struct map_entry *known = map_insert(&lock_of_holder, segment->wait->edge.waker);
        if (!known->value && lock && !schedule->graph->lock_room[lock])
            known->value = lock--;
        if (known->value)
            add_lock(schedule, segment->wait, (uint8_t)known->value);
    }
}
