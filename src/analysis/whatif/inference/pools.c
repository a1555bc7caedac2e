/* Finds threads that draw their work from one list. Such threads run some of the same code, and all
 * run out of work at about the same moment, however unlike the rest of their work was. */
#include "analysis/whatif/inference/inference.h"

#include "query/origin.h"

enum {

    STRAGGLERS_TRIED = 16,
    MOST_COMPARED = 256, /* samples of a stint */
};

/* Shares of a stint's length. */
#define SAME_END 0.08
#define LAST_TASK 0.25
#define NOTABLE_PART 0.04

/* A time in which a thread did not wait for other threads. */
struct stint {
    uint32_t first, end, job;
    uint64_t start_ns, end_ns;
    double running_ns;
    bool has_common_work, is_pooled;
};

struct stints VECTOR(struct stint);

/* Short stints often end together by chance, so they count only in a thread that lives for many. */
static uint64_t shortest_stint(const struct schedule *schedule, thread_id thread)
{
    const struct graph_thread *life = &schedule->graph->threads[thread];
    uint64_t period_ns = run_of(schedule, thread)->period_ns;
    return (life->waits.count >= 8 ? 6 : 20) * period_ns;
}

static void gather_stints(const struct schedule *schedule, const bool *is_split,
                          struct stints *stints)
{
    const struct segment *segments = schedule->segments.items;
    double brief_ns = 0, running_ns = 0;
    for (uint32_t first = 1, at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &segments[at];
        brief_ns += segment->brief_ns;
        running_ns += segment->running_ns;
        bool stops =
            at == schedule->strands[segment->thread].last || segment_awaits_thread(segment);
        /* The list that it draws from has a lock. */
        if (segment_awaits_thread(segment) && segment->wait->edge.kind == EDGE_LOCK) {
            brief_ns += (double)segment->wait->waited_ns;
            stops = false;
        }
        if (!stops && !is_split[at])
            continue;
        uint64_t length_ns = segment->start_ns - segments[first].start_ns;
        if (length_ns >= shortest_stint(schedule, segment->thread) &&
            brief_ns < SAME_END * (double)length_ns &&
            running_ns > NOTABLE_PART * (double)length_ns &&
            !(segment->wait && segment->wait->edge.kind == EDGE_MPI))
            vector_push(stints,
                        (struct stint){first, at, schedule->graph->threads[segment->thread].job,
                                       segments[first].start_ns, segment->start_ns,
                                       .running_ns = running_ns});
        first = at + stops;
        brief_ns = running_ns = 0;
    }
}

static size_t first_sample_after(const struct schedule *schedule, thread_id thread,
                                 uint64_t time_ns)
{
    const struct strand *strand = &schedule->strands[thread];
    return strand->first_sample +
           PARTITION_POINT(i, strand->end_sample - strand->first_sample,
                           schedule->samples.items[strand->first_sample + i].time_ns < time_ns);
}

/* Gathers the stint's activities. Returns whether the other thread ran any of them meanwhile. */
static bool works_alike(const struct schedule *schedule, const struct stint *stint, thread_id other,
                        struct map *activities)
{
    const struct stack_time *samples = schedule->samples.items;
    size_t first = stack_times_from(&schedule->samples, stint->first),
           end = stack_times_from(&schedule->samples, stint->end);
    for (size_t i = first; i < end; i += 1 + (end - first) / MOST_COMPARED)
        map_insert(activities, schedule->activities[samples[i].stack]);
    first = first_sample_after(schedule, other, stint->start_ns);
    end = first_sample_after(schedule, other, stint->end_ns);
    size_t all = 0, alike = 0;
    for (size_t i = first; i < end; i += 1 + (end - first) / MOST_COMPARED, all++)
        alike += schedule->activities[samples[i].stack] &&
                 map_find(activities, schedule->activities[samples[i].stack]);
    return (double)alike > NOTABLE_PART * (double)all;
}

/* The thread that sets a pool to work may join in. Returns the segment at which it would, or 0. */
static uint32_t silent_start(const struct schedule *schedule, const struct stint *stint)
{
    const struct segment *first = &schedule->segments.items[stint->first];
    struct graph_edge edge = stint->first == schedule->strands[first->thread].first
                                 ? schedule->graph->threads[first->thread].birth
                                 : first[-1].wait->edge;
    if (stint->first != schedule->strands[first->thread].first)
        edge.waker = likely_waker(schedule, first[-1].wait);
    AUTO(map_free) struct map activities = {0};
    return works_alike(schedule, stint, edge.waker, &activities)
               ? segment_from(schedule, edge.waker, edge.time_ns)
               : 0;
}

/* The last thread of a pool to run out of work has no wait to show for it, if it goes straight on
 * to something else. Returns the segment at which it does, or 0. */
static uint32_t silent_end(const struct schedule *schedule, const struct stint *stint)
{
    const struct segment *end = &schedule->segments.items[stint->end];
    const struct stack_time *samples = schedule->samples.items;
    thread_id other =
        end->wait ? end->wait->edge.waker : schedule->graph->threads[end->thread].birth.waker;
    const struct strand *strand = &schedule->strands[other];
    AUTO(map_free) struct map activities = {0};
    if (!works_alike(schedule, stint, other, &activities))
        return 0;
    size_t at = first_sample_after(schedule, other, stint->end_ns);
    double latest_ns = (double)stint->end_ns + SAME_END * (double)(stint->end_ns - stint->start_ns);
    /* What it was doing already may be a long task of the same pool. */
    if (at >= strand->first_sample + 2 &&
        schedule->activities[samples[at - 1].stack] == schedule->activities[samples[at - 2].stack])
        map_insert(&activities, schedule->activities[samples[at - 1].stack]);
    for (size_t unlike = 0;
         at < strand->end_sample && (double)samples[at - unlike].time_ns <= latest_ns; at++) {
        unlike = map_find(&activities, schedule->activities[samples[at].stack]) ? 0 : unlike + 1;
        if (unlike == SAMPLES_OF_A_CHANGE)
            return segment_from(schedule, other, samples[at + 1 - unlike].time_ns);
    }
    return 0;
}

static int compare_stints(const void *left, const void *right)
{
    const struct stint *a = left, *b = right;
    return a->end_ns != b->end_ns ? COMPARE(b->end_ns, a->end_ns) : COMPARE(a->first, b->first);
}

/* A stack from the middle of the stint, or 0. */
static stack_id stack_of(const struct schedule *schedule, const struct stint *stint)
{
    size_t first = stack_times_from(&schedule->samples, stint->first);
    size_t end = stack_times_from(&schedule->samples, stint->end);
    return first < end ? schedule->samples.items[(first + end) / 2].stack : 0;
}

/* The outermost of the program's functions in the thread, or in its OpenMP region. It stops at
 * `wanted`, if that is among them. */
static function_id find_entry(const struct store *store, stack_id id, function_id wanted)
{
    function_id entry = 0;
    for (; id; id = stack_at(store, id)->caller)
        for (site_id at = location_at(store, stack_at(store, id)->location)->site; at;
             at = site_at(store, at)->inlined_at) {
            const struct site *site = site_at(store, at);
            if (site_is_programs(store, site))
                entry = site->function;
            if (entry &&
                (entry == wanted || function_origin(store, site->function) == ORIGIN_OPENMP))
                return entry;
        }
    return entry;
}

static function_id entry_of(const struct schedule *schedule, const struct stint *stint)
{
    return find_entry(schedule->store, stack_of(schedule, stint), 0);
}

/* The main thread may call the function that the others began in. */
static bool runs_entry_of(const struct schedule *schedule, const struct stint *stint,
                          const struct stint *other)
{
    function_id entry = entry_of(schedule, other);
    return entry && find_entry(schedule->store, stack_of(schedule, stint), entry) == entry;
}

/* Counts for each activity the stints in which it is notable; or, with `marks`, marks the time of
 * those that are in several. Returns whether it marked any. */
static bool visit_activities(struct schedule *schedule, const struct stint *stint,
                             struct map *stints_of_activity, bool marks)
{
    struct stack_times *lists[] = {&schedule->samples, &schedule->waits};
    AUTO(map_free) struct map lengths = {0};
    bool has_marked = false;
    for (size_t list = 0; list < LENGTH(lists); list++)
        for (size_t i = stack_times_from(lists[list], stint->first);
             i < lists[list]->count && lists[list]->items[i].segment < stint->end; i++) {
            struct stack_time *time = &lists[list]->items[i];
            uint64_t activity = schedule->activities[time->stack];
            if (marks)
                has_marked |= time->is_movable = map_value(stints_of_activity, activity) > 1;
            else if (activity && !time->is_for_lock)
                map_insert(&lengths, activity)->value += (uint64_t)time->length_ns;
        }
    map_for_each (entry, &lengths)
        if ((double)entry->value > NOTABLE_PART * (double)(stint->end_ns - stint->start_ns))
            map_insert(stints_of_activity, entry->key)->value++;
    return has_marked;
}

static double movable_time(const struct schedule *schedule, const struct stint *stint)
{
    double sum = 0;
    for (size_t i = stack_times_from(&schedule->samples, stint->first);
         i < schedule->samples.count && schedule->samples.items[i].segment < stint->end; i++)
        sum += schedule->samples.items[i].is_movable ? schedule->samples.items[i].length_ns : 0;
    return sum;
}

/* Fixed shares of the common work would be about equal. So it is surely a pool where they are not,
 * and yet the threads end together. `straggler`, which may be NULL, belongs if it had a small one.
 */
static void add_pool(struct schedule *schedule, struct stint *stints, size_t count,
                     struct stint *straggler)
{
    AUTO(map_free) struct map stints_of_activity = {0}, entries = {0};
    for (size_t i = 0; i < count + !!straggler; i++) {
        const struct stint *stint = i < count ? &stints[i] : straggler;
        visit_activities(schedule, stint, &stints_of_activity, false);
        map_insert(&entries, entry_of(schedule, stint))->value++;
    }
    double least_ns = INFINITY, most_ns = 0;
    for (size_t i = 0; i < count; i++)
        if ((stints[i].has_common_work =
                 visit_activities(schedule, &stints[i], &stints_of_activity, true))) {
            least_ns = fmin(least_ns, movable_time(schedule, &stints[i]));
            most_ns = fmax(most_ns, movable_time(schedule, &stints[i]));
        }
    if (straggler)
        straggler->has_common_work =
            visit_activities(schedule, straggler, &stints_of_activity, true) &&
            2 * movable_time(schedule, straggler) < most_ns;
    size_t before = schedule->pool_members.count;
    for (size_t i = 0; i < count + !!straggler; i++) {
        struct stint *stint = i < count ? &stints[i] : straggler;
        uint64_t entry = entry_of(schedule, stint);
        if (!(stint->is_pooled =
                  stint->has_common_work || (entry && map_value(&entries, entry) > 1)))
            continue;
        vector_push(&schedule->pool_members,
                    (struct pool_member){
                        stint->first, stint->end,
                        .late_ns = i < count ? 0 : (float)(stint->end_ns - stints->end_ns),
                        .shares = !stint->has_common_work               ? IF_LOOSE
                                  : i < count && 2 * least_ns < most_ns ? ALWAYS
                                                                        : IF_LOOSE | IF_LIKELY});
        for (uint32_t at = stint->first; at < stint->end; at++)
            schedule->segments.items[at].is_pooled = stint->has_common_work;
    }
    if (schedule->pool_members.count > before)
        vector_last(&schedule->pool_members)->is_last = true;
}

/* Threads that got unequal parts of the cores did unequal amounts of work, and ended far closer
 * together than fixed shares would have let them. */
static bool ends_with(const struct stint *last, const struct stint *stint)
{
    double apart_ns = (double)(last->end_ns - stint->end_ns);
    double together_ns = (double)(last->end_ns - GREATER(last->start_ns, stint->start_ns));
    double later_ns = fabs((double)last->start_ns - (double)stint->start_ns);
    return stint->job == last->job &&
           (apart_ns <= SAME_END * together_ns ||
            (apart_ns <= LAST_TASK * together_ns &&
             2 * apart_ns + later_ns < fabs(last->running_ns - stint->running_ns)));
}

/* A thread that began in the same function and worked beside this stint, and then on alone. */
static struct stint *find_straggler(const struct schedule *schedule, struct stints *stints,
                                    size_t index)
{
    const struct stint *stint = &stints->items[index];
    for (size_t i = index; i-- > index - LESSER(index, STRAGGLERS_TRIED);) {
        struct stint *other = &stints->items[i];
        if (!other->is_pooled && other->job == stint->job &&
            other->start_ns < (stint->start_ns + stint->end_ns) / 2 &&
            thread_at(schedule->store, schedule->segments.items[other->first].thread)->process ==
                thread_at(schedule->store, schedule->segments.items[stint->first].thread)
                    ->process &&
            (runs_entry_of(schedule, other, stint) || runs_entry_of(schedule, stint, other)))
            return other;
    }
    return NULL;
}

void infer_pools(struct schedule *schedule)
{
    AUTO(vector_free) struct stints stints = {0};
    AUTO_FREE bool *is_split = xcalloc(schedule->segments.count, sizeof *is_split);
    gather_stints(schedule, is_split, &stints);
    vector_for_each (stint, &stints) {
        is_split[silent_start(schedule, stint)] = true;
        is_split[silent_end(schedule, stint)] = true;
    }
    stints.count = 0;
    gather_stints(schedule, is_split, &stints);
    vector_sort(&stints, compare_stints);
    for (size_t first = 0, end = 0; first < stints.count; first = end) {
        for (end = first + 1;
             end < stints.count && ends_with(&stints.items[first], &stints.items[end]);)
            end++;
        struct stint *straggler = find_straggler(schedule, &stints, first);
        if (end - first > 1 || straggler)
            add_pool(schedule, &stints.items[first], end - first, straggler);
    }
}
