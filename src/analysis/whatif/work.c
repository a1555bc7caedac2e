#include "analysis/whatif/work.h"

static double length_of(const struct segment_work *work)
{
    return work->ns[PHASE_SLEEP] + work->ns[PHASE_RUN] + work->ns[PHASE_SLEEP_LOCKED] +
           work->ns[PHASE_RUN_LOCKED];
}

static double busy_time(const struct segment *segment)
{
    return (double)segment->running_ns + segment->outside_ns;
}

static double own_time(const struct segment *segment)
{
    return busy_time(segment) + segment->runnable_ns;
}

static struct segment_work edit_segment(const struct edit *edit, size_t at, struct cut_depth depth,
                                        enum assumptions assumptions)
{
    const struct segment *segment = &edit->schedule->segments.items[at];
    const struct segment_cut *cut = &edit->cuts[at];
    if (segment->polls & (1 << assumptions))
        return (struct segment_work){0};
    double running = left_of(segment->running_ns, depth.running * cut->running_ns);
    double outside = left_of(segment->outside_ns, depth.waiting * cut->outside_ns);
    if (assumptions == ASSUME_LOOSE) {
        double hastened = depth.running * edit->running_ns /
                          fmax(fmin(edit->schedule->running_ns, edit->schedule->elapsed_ns), 1);
        outside = left_of(outside, hastened * segment->unknown_ns);
    }
    /* To shorten the wait for a lock is to hold it for less, whatever the holder does. */
    double still_held = 1 - depth.waiting * edit->lock_parts[segment->lock];
    double held_running =
        fmin(fmin(left_of(segment->held_running_ns, depth.running * cut->held_running_ns), running),
             still_held * segment->held_running_ns);
    double held_outside =
        fmin(fmin(left_of(segment->held_outside_ns, depth.waiting * cut->held_outside_ns), outside),
             still_held * segment->held_outside_ns);
    /* The recorder has made hand-overs slower too. */
    static const double belief[ASSUMPTION_COUNT] = {[ASSUME_LIKELY] = 0.5, [ASSUME_TIGHT] = 1};
    held_running +=
        belief[assumptions] * edit->schedule->hand_over[segment->lock] * (running - held_running);
    return (struct segment_work){{
        [PHASE_SLEEP] = outside - held_outside,
        [PHASE_RUN] = running - held_running,
        [PHASE_SLEEP_LOCKED] = held_outside,
        [PHASE_RUN_LOCKED] = held_running,
    }};
}

/* Other programs had the cores for that time, and dwell's recorder is one of them. */
static void add_crowding(const struct segment *segment, struct segment_work *work)
{
    double stretch = segment->running_ns > 0 ? segment->runnable_ns / segment->running_ns : 0;
    work->ns[PHASE_SLEEP] +=
        segment->running_ns > 0 ? stretch * work->ns[PHASE_RUN] : segment->runnable_ns;
    work->ns[PHASE_SLEEP_LOCKED] += stretch * work->ns[PHASE_RUN_LOCKED];
}

/* Two threads that wait for each other are each the late one for a part of the time. In the part in
 * which the partner is, this thread's work has slack, and it waits for what that does not cover. */
struct turn {
    double waits, slack, slack_left; /* the last with the edit */
    double late_left;                /* the part of its other work that the edit leaves */
};

static struct turn turn_of(const struct edit *edit, size_t at, enum assumptions assumptions,
                           const struct segment_work *work)
{
    const struct segment *segment = &edit->schedule->segments.items[at];
    const struct segment *partner = &edit->schedule->segments.items[segment->partner];
    const struct segment_cut *cut = &edit->cuts[at];
    double own = busy_time(segment), gone = left_of(own, length_of(&work[at]));
    if (!segment->takes_turns)
        return (struct turn){.late_left = 1 - gone / fmax(own, 1)};
    double length = (double)(segment->end_ns - segment->start_ns);
    double scale = length / fmax((double)(partner->end_ns - partner->start_ns), 1);
    double other = scale * busy_time(partner);
    double brief = left_of(segment->brief_ns, scale * partner->runnable_ns);
    /* Threads that spin keep their cores, so one that lost its core held both up. */
    if (segment->spins)
        length =
            fmin(own + brief, other + left_of(scale * partner->brief_ns, segment->runnable_ns));
    /* They must have worked at once for as long as their work exceeds the time for it. */
    double both = fmin(left_of(own + other, length), fmin(own, other));
    double waits = segment->spins ? other - both : fmax(other - both, brief);
    double slack = both * waits / fmax(waits + own - both, 1);
    double slack_gone = gone * slack / fmax(own, 1);
    if (segment->shows_slack) {
        slack = cut->all_slack_ns;
        slack_gone = gone * cut->slack_ns / fmax(cut->running_ns, 1);
    }
    if (assumptions != ASSUME_LIKELY)
        slack_gone = assumptions == ASSUME_LOOSE ? left_of(gone, own - slack) : fmin(gone, slack);
    double late = own - slack;
    return (struct turn){waits, slack, left_of(slack, slack_gone),
                         late > 1 ? left_of(late, left_of(gone, slack_gone)) / late
                                  : 1 - gone / fmax(own, 1)};
}

static void add_turns(const struct edit *edit, enum assumptions assumptions,
                      struct segment_work *work)
{
    const struct schedule *schedule = edit->schedule;
    AUTO_FREE struct turn *turns = xcalloc(schedule->segments.count, sizeof *turns);
    for (size_t at = 1; at < schedule->segments.count; at++)
        turns[at] = turn_of(edit, at, assumptions, work);
    for (size_t at = 1; at < schedule->segments.count; at++) {
        double partners_left = turns[schedule->segments.items[at].partner].late_left;
        work[at].ns[PHASE_SLEEP] +=
            left_of((turns[at].slack + turns[at].waits) * partners_left, turns[at].slack_left);
    }
}

struct member_load {
    double own, after, fixed; /* `fixed` is the part of `after` that no other thread can take */
    double room;              /* the time from its start until the pool ran out of work */
};

static struct member_load load_of(const struct edit *edit, const struct pool_member *member,
                                  const struct segment_work *work, struct cut_depth depth)
{
    const struct schedule *schedule = edit->schedule;
    const struct segment *segments = schedule->segments.items;
    struct member_load load = {
        .room = left_of((double)(segments[member->end].start_ns - segments[member->first].start_ns),
                        member->late_ns)};
    for (uint32_t at = member->first; at < member->end; at++) {
        load.own += own_time(&schedule->segments.items[at]);
        load.after += length_of(&work[at]);
    }
    const struct stack_times *lists[] = {&schedule->samples, &schedule->waits};
    double all = 0, fixed = 0;
    for (size_t list = 0; list < LENGTH(lists); list++) {
        size_t first = stack_times_from(lists[list], member->first);
        size_t end = stack_times_from(lists[list], member->end);
        size_t stride = 1 + (end - first) / 1024;
        for (size_t i = first; i < end; i += stride) {
            const struct stack_time *time = &lists[list]->items[i];
            double gone = !is_edited(edit, time) ? 0 : list ? depth.waiting : depth.running;
            double left =
                time->is_for_lock ? 0 : time->length_ns * left_of(1, gone) * (double)stride;
            all += left;
            fixed += time->is_movable ? 0 : left;
        }
    }
    load.fixed = load.after * fixed / fmax(all, 1);
    return load;
}

/* Leaves out the members that cannot share. Returns the work of the others, by phase. */
static struct segment_work find_loads(const struct edit *edit, const struct pool_member *members,
                                      size_t count, const struct segment_work *work,
                                      struct cut_depth depth, enum assumptions assumptions,
                                      struct member_load *loads)
{
    double own = 0, room = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].shares & (1 << assumptions)) {
            loads[i] = load_of(edit, &members[i], work, depth);
            own += left_of(loads[i].own, members[i].late_ns);
            room += loads[i].room;
        }
    struct segment_work mix = {0};
    for (size_t i = 0; i < count; i++) {
        /* In the replay all run at the same speed, whatever parts of the cores they got. */
        loads[i].room *= own / fmax(room, 1);
        loads[i].fixed = assumptions == ASSUME_LOOSE ? 0 : loads[i].fixed;
        if (members[i].late_ns > 0 && loads[i].after >= loads[i].room)
            loads[i] = (struct member_load){0};
        for (uint32_t at = members[i].first; loads[i].own > 0 && at < members[i].end; at++)
            for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
                mix.ns[phase] += work[at].ns[phase];
    }
    return mix;
}

/* Moves work within a pool, so that all its threads end sooner by the same time. */
static void rebalance(const struct edit *edit, const struct pool_member *members, size_t count,
                      struct segment_work *work, struct cut_depth depth,
                      enum assumptions assumptions)
{
    AUTO_FREE struct member_load *loads = xcalloc(count, sizeof *loads);
    struct segment_work mix = find_loads(edit, members, count, work, depth, assumptions, loads);
    double low = 0, high = 0;
    for (size_t i = 0; i < count; i++)
        high = fmax(high, loads[i].room);
    for (unsigned halving = 0; halving < 24; halving++) {
        double sooner = (low + high) / 2, room = 0;
        for (size_t i = 0; i < count; i++)
            room += fmax(loads[i].room - sooner, loads[i].fixed);
        *(room >= length_of(&mix) ? &low : &high) = sooner;
    }
    for (size_t i = 0; i < count; i++) {
        double target = fmax(loads[i].room - low, loads[i].fixed);
        for (uint32_t at = members[i].first; loads[i].own > 0 && at < members[i].end; at++) {
            const struct segment *segment = &edit->schedule->segments.items[at];
            double taken = (target - loads[i].after) * own_time(segment) / loads[i].own /
                           fmax(length_of(&mix), 1);
            for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
                enum phase into = segment->lock ? phase : phase % PHASE_SLEEP_LOCKED;
                if (target < loads[i].after)
                    work[at].ns[phase] *= target / loads[i].after;
                else
                    work[at].ns[into] += taken * mix.ns[phase];
            }
        }
    }
}

/* Which thread ran a goroutine means nothing, so the whole process gets faster alike. */
static void scale_goroutines(const struct edit *edit, struct cut_depth depth,
                             struct segment_work *work)
{
    const struct schedule *schedule = edit->schedule;
    if (edit->selected == 0)
        return;
    double left =
        goroutines_time_left(&schedule->goroutines, edit->stacks, depth.running * edit->selected);
    for (size_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &schedule->segments.items[at];
        if (thread_at(schedule->store, segment->thread)->process != schedule->goroutines.process)
            continue;
        work[at] =
            edit_segment(edit, at, (struct cut_depth){.waiting = depth.waiting}, ASSUME_LIKELY);
        work[at].ns[PHASE_RUN] *= left;
        work[at].ns[PHASE_RUN_LOCKED] *= left;
    }
}

void fill_work(const struct edit *edit, struct cut_depth depth, enum assumptions assumptions,
               struct segment_work *work)
{
    const struct schedule *schedule = edit->schedule;
    for (size_t at = 1; at < schedule->segments.count; at++)
        work[at] = edit_segment(edit, at, depth, assumptions);
    const struct pool_member *members = schedule->pool_members.items;
    for (size_t first = 0, i = 0; i < schedule->pool_members.count; i++)
        if (members[i].is_last) {
            rebalance(edit, &members[first], i + 1 - first, work, depth, assumptions);
            first = i + 1;
        }
    if (assumptions == ASSUME_LIKELY)
        scale_goroutines(edit, depth, work);
    add_turns(edit, assumptions, work);
    for (size_t at = 1; assumptions == ASSUME_TIGHT && at < schedule->segments.count; at++)
        add_crowding(&schedule->segments.items[at], &work[at]);
}
