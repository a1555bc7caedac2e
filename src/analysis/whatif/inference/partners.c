/* Threads that alternate faster than they are sampled: who waits for whom, and which samples tell
 * what each segment ran. */
#include "analysis/whatif/inference/inference.h"

enum {
    SMOOTHING_SAMPLES = 24,
    SHORT_LIFE = 8, /* periods */
    TWINS_TRIED = 64,
};

#define MOST_OF_IT 0.8
#define MOSTLY_AT_WORK 0.65

static double running_share(const struct segment *segment)
{
    return segment->running_ns / fmax((double)(segment->end_ns - segment->start_ns), 1);
}

/* Two threads that seem to wait for each other, and are often both idle, wait for a third. That is
 * the busiest of their process, if it works all the while. */
static void follow_third_threads(struct schedule *schedule)
{
    struct segment *segments = schedule->segments.items;
    vector_for_each (segment, &schedule->segments) {
        const struct segment *other = &segments[segment->partner];
        if (!segment->partner || segments[other->partner].thread != segment->thread ||
            running_share(segment) + running_share(other) > MOSTLY_AT_WORK)
            continue;
        thread_id busiest = schedule->busiest[thread_at(schedule->store, segment->thread)->process];
        uint32_t third = segment_at(schedule, busiest, (segment->start_ns + segment->end_ns) / 2);
        if (running_share(&segments[third]) > MOSTLY_AT_WORK && !segments[third].partner)
            segment->partner = third;
    }
}

/* Marks the segments that alternate with another thread's faster than samples are taken. */
static void link_partners(struct schedule *schedule)
{
    struct segment *segments = schedule->segments.items;
    vector_for_each (segment, &schedule->segments) {
        if (!schedule->strands[segment->partner].first ||
            fmax(brief_share(schedule, segment->thread, segment->start_ns),
                 segment->brief_ns / (double)schedule->grain_ns) < NOTABLE_WAITING)
            segment->partner = 0;
        if (segment->partner)
            segment->partner =
                segment_at(schedule, segment->partner, (segment->start_ns + segment->end_ns) / 2);
        /* A thread that was asleep throughout was not what it waited for. */
        if (segments[segment->partner].wait && !segment_awaits_thread(&segments[segment->partner]))
            segment->partner = 0;
    }
    follow_third_threads(schedule);
    vector_for_each (segment, &schedule->segments) {
        bool is_dense =
            segment->partner && segment->running_ns >= NOTABLE_WAITING * segment->brief_ns;
        segments[segment->partner].is_interleaved |= is_dense;
        segment->is_interleaved |=
            is_dense || (segment->lock_ns > 0 && !segment->wait &&
                         !schedule->strands[segment->thread].has_long_phases);
    }
    vector_for_each (segment, &schedule->segments) {
        uint32_t other = segment->partner;
        for (unsigned hops = 0; other && hops < 8 && !segment->takes_turns; hops++) {
            other = segments[other].partner;
            segment->takes_turns = other && segments[other].thread == segment->thread;
        }
    }
}

/* The few samples of one segment would make a steady mix of functions look as if it came in fits,
 * and fits stall a partner. So an interleaved segment goes by the samples around it too. */
static void assign_samples(struct schedule *schedule, const struct strand *strand)
{
    struct stack_time *samples = schedule->samples.items;
    uint32_t next = strand->first_sample;
    for (uint32_t index = strand->first; index <= strand->last; index++) {
        struct segment *segment = &schedule->segments.items[index];
        uint32_t first = next;
        while (next < strand->end_sample &&
               (samples[next].time_ns <= segment->end_ns || index == strand->last))
            samples[next++].segment = index;
        segment->first_sample = first - (first == next && first > strand->first_sample);
        segment->end_sample = next + (first == next && next < strand->end_sample);
    }
    struct segment *segments = schedule->segments.items;
    for (struct segment *segment = &segments[strand->first]; segment < &segments[strand->last];
         segment++)
        for (unsigned i = 0; segment->is_interleaved && i < SMOOTHING_SAMPLES / 2; i++) {
            segment->first_sample -=
                segment->first_sample > strand->first_sample &&
                segments[samples[segment->first_sample - 1].segment].is_interleaved;
            segment->end_sample += segment->end_sample < strand->end_sample &&
                                   segments[samples[segment->end_sample].segment].is_interleaved;
        }
}

/* Where two threads take slow turns, their samples show which work one does while the other is the
 * late one: that runs beside the other's, and ends in a wait. Single samples mislead, so those of
 * each activity take a vote. */
static void find_slack(struct schedule *schedule, thread_id thread)
{
    const struct graph_run *run = run_of(schedule, thread);
    const struct strand *strand = &schedule->strands[thread];
    struct stack_time *samples = schedule->samples.items;
    AUTO(map_free) struct map leads = {0};
    /* Polling samples all threads at the same moments. */
    if (!run->is_polled && !strand->has_long_phases)
        return;
    bool has_slack = false;
    for (uint32_t i = strand->end_sample; i-- > strand->first_sample;) {
        struct segment *segment = &schedule->segments.items[samples[i].segment];
        if (!segment->partner)
            continue;
        const struct strand *other =
            &schedule->strands[schedule->segments.items[segment->partner].thread];
        uint64_t time_ns = samples[i].time_ns, round_ns = schedule->stride * run->period_ns / 2;
        size_t at = other->first_sample +
                    PARTITION_POINT(j, other->end_sample - other->first_sample,
                                    samples[other->first_sample + j].time_ns + round_ns < time_ns);
        has_slack |= i + 1 < strand->end_sample && samples[i + 1].time_ns > time_ns + 3 * round_ns;
        has_slack &= at < other->end_sample && samples[at].time_ns <= time_ns + round_ns;
        map_insert(&leads, schedule->activities[samples[i].stack])->value +=
            has_slack ? 1 : UINT64_MAX;
        segment->shows_slack = true;
    }
    for (uint32_t i = strand->first_sample; leads.count && i < strand->end_sample; i++)
        samples[i].has_slack =
            (int64_t)map_value(&leads, schedule->activities[samples[i].stack]) > 0;
}

static uint64_t activity_key(const struct schedule *schedule, thread_id thread,
                             const struct stack_time *sample)
{
    return hash_mix(schedule->activities[sample->stack], thread);
}

/* Threads that go through the same steps between barriers do each step side by side, and the one
 * with less of it has slack. That is believed if it explains the time in which both worked.
 * `totals` has the time of each thread in each step. */
static bool find_slack_in_steps(struct schedule *schedule, thread_id thread,
                                const struct map *totals)
{
    const struct strand *strand = &schedule->strands[thread];
    struct segment *segments = schedule->segments.items;
    double both_ns = 0, explained_ns = 0;
    for (uint32_t at = strand->first; at < strand->last; at++) {
        const struct segment *own = &segments[at];
        both_ns += own->takes_turns ? left_of(own->running_ns, segments[own->partner].brief_ns) : 0;
    }
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = strand->first_sample; i < strand->end_sample; i++) {
            struct stack_time *sample = &schedule->samples.items[i];
            struct segment *own = &segments[sample->segment];
            if (!own->takes_turns)
                continue;
            thread_id partner = segments[own->partner].thread;
            uint64_t own_ns = map_value(totals, activity_key(schedule, thread, sample));
            uint64_t other_ns = map_value(totals, activity_key(schedule, partner, sample));
            if (pass) {
                sample->has_slack = own_ns != other_ns ? own_ns < other_ns : thread < partner;
                own->shows_slack = true;
            } else if (own_ns) {
                explained_ns += sample->length_ns * fmin((double)other_ns / (double)own_ns, 1);
            }
        }
        if (explained_ns <= MOST_OF_IT * both_ns)
            return false;
    }
    return true;
}

/* Many short threads have no samples. Such a thread is taken to do the same as another that has its
 * creator, and ran for about as long. */
static void borrow_samples(struct schedule *schedule, thread_id id)
{
    const struct strand *strand = &schedule->strands[id];
    uint64_t running_ns = thread_at(schedule->store, id)->running_ns;
    if (strand->first_sample < strand->end_sample ||
        running_ns > SHORT_LIFE * run_of(schedule, id)->period_ns)
        return;
    const struct strand *twin = NULL;
    double nearest_ns = (double)running_ns / 4;
    for (thread_id other = id - LESSER(id, TWINS_TRIED / 2);
         other < LESSER(id + TWINS_TRIED / 2, thread_end(schedule->store)); other++) {
        double apart_ns =
            fabs((double)thread_at(schedule->store, other)->running_ns - (double)running_ns);
        if (apart_ns < nearest_ns &&
            schedule->strands[other].first_sample < schedule->strands[other].end_sample &&
            schedule->graph->threads[other].birth.waker ==
                schedule->graph->threads[id].birth.waker) {
            nearest_ns = apart_ns;
            twin = &schedule->strands[other];
        }
    }
    for (uint32_t at = strand->first; twin && at < strand->last; at++) {
        schedule->segments.items[at].first_sample = twin->first_sample;
        schedule->segments.items[at].end_sample = twin->end_sample;
    }
}

void infer_partners(struct schedule *schedule)
{
    link_partners(schedule);
    AUTO(map_free) struct map totals = {0};
    for (thread_id id = 1; id < thread_end(schedule->store); id++)
        if (schedule->strands[id].first) {
            assign_samples(schedule, &schedule->strands[id]);
            borrow_samples(schedule, id);
        }
    vector_for_each (sample, &schedule->samples) {
        const struct segment *segment = &schedule->segments.items[sample->segment];
        if (segment->takes_turns)
            map_insert(&totals, activity_key(schedule, segment->thread, sample))->value +=
                (uint64_t)sample->length_ns;
    }
    for (thread_id id = 1; id < thread_end(schedule->store); id++)
        if (schedule->strands[id].first && !find_slack_in_steps(schedule, id, &totals))
            find_slack(schedule, id);
}
