#include "analysis/memory/growth.h"

#include "base/clock.h"

/* The time is cut into equal parts, and the mean level of each of the later ones is set against
 * that of the one before. Means see through blocks that come and go. */
enum {
    PARTS = 8,
    RISES = PARTS / 2,
    FEWEST_STEPS = 4,
    FEWEST_CONTRIBUTED = 3, /* samples */
};

#define SHORTEST_NS (100 * MILLISECOND)
#define LONGEST_EXIT_NS (100 * MILLISECOND)
#define LEAST_GAIN 200e3     /* bytes, over the later half */
#define LEAST_OF_LEVEL 0.02  /* the gain, of what the line holds */
#define LEAST_OF_HEAP 0.001  /* and of the process's peak */
#define STANDARD_ERRORS 3.0  /* by which the gain must stand out from sampling */
#define LEAST_LAST_RISE 0.25 /* of the mean rise */
#define LEAST_PACE 0.55      /* of the last two rises, against the two before */
#define SLOWED_DOWN 1.5      /* the earlier gain, against the later */
#define DEEPEST_DIP 0.1      /* of the gain */
#define MOST_LOST 0.34       /* of what a contributor gained, as when its vectors move */
#define NEARLY_FULL 0.9      /* of the most that was held */
#define NEARLY_EMPTY 0.1
#define LATEST_TEARDOWN 0.35 /* the last part of a life in which a program may be freeing all */
#define AT_THE_END 0.1       /* and that in which it must finish doing so */
#define LEAST_STEP 1.3       /* by which a container's storage is multiplied */

/* A change in what a holder has. */
struct level_step {
    process_id process;
    uint32_t holder;
    const struct heap_change *change;
    struct amount bytes;
};

struct level_steps VECTOR(struct level_step);

/* Steps in time order, of which the first may lie before the time that is looked at. */
struct level_series {
    const struct level_step *steps;
    size_t count;
    uint64_t from_ns, to_ns;
};

static uint64_t step_time(const struct level_series *series, size_t index)
{
    return index < series->count
               ? LESSER(GREATER(series->steps[index].change->time_ns, series->from_ns),
                        series->to_ns)
               : series->to_ns;
}

/* The changes of one time apply together. */
static bool ends_its_time(const struct level_series *series, size_t index)
{
    return index + 1 == series->count ||
           series->steps[index + 1].change->time_ns != series->steps[index].change->time_ns;
}

static double most_held(const struct level_series *series)
{
    double held = 0, most = 0;
    for (size_t i = 0; i < series->count; i++) {
        held += series->steps[i].bytes.weight;
        if (ends_its_time(series, i) && step_time(series, i + 1) > series->from_ns)
            most = fmax(most, held);
    }
    return most;
}

/* Ends the series where the program began to free it all on its way out. False where it was freed
 * earlier than that, as the data of a phase is. */
static bool cut_teardown(struct level_series *series, bool process_ends, struct heap_growth *growth)
{
    double held = 0, length = (double)(series->to_ns - series->from_ns);
    uint64_t full_until = 0, used_until = 0;
    for (size_t i = 0; i < series->count; i++) {
        held += series->steps[i].bytes.weight;
        if (!ends_its_time(series, i))
            continue;
        full_until = held >= NEARLY_FULL * growth->bytes ? step_time(series, i + 1) : full_until;
        used_until = held >= NEARLY_EMPTY * growth->bytes ? step_time(series, i + 1) : used_until;
    }
    growth->is_freed = used_until < series->to_ns;
    if (!growth->is_freed)
        return true;
    if (!process_ends || (double)(series->to_ns - full_until) > LATEST_TEARDOWN * length ||
        (double)(series->to_ns - used_until) > AT_THE_END * length)
        return false;
    series->to_ns = full_until;
    return true;
}

/* What a step adds to the variance of the gain over the later parts. A block that lives for less
 * than one takes back what its birth added, but for its small effect on the first and last mean. */
static double variance_of_gain(const struct level_step *step, double part_ns)
{
    double life = ldexp(1, (int)LESSER(step->change->lifetime_bits, 64)) / part_ns;
    if (step->bytes.variance > 0 || !step->change->freed || life >= 1)
        return fabs(step->bytes.variance);
    return step->bytes.variance * (1 - life * life * 2 / RISES);
}

static bool rises_steadily(const struct level_series *series, double least,
                           struct heap_growth *growth)
{
    double part_ns = (double)(series->to_ns - series->from_ns) / PARTS;
    double means[PARTS] = {0}, variance = 0;
    for (size_t i = 0; i < series->count; i++) {
        const struct level_step *step = &series->steps[i];
        double place = (double)(step_time(series, i) - series->from_ns) / part_ns;
        for (int part = PARTS - 1; part >= 0 && part + 1 > place; part--)
            means[part] += step->bytes.weight * fmin(part + 1 - place, 1);
        if (place > PARTS - RISES - 0.5 && place < PARTS - 0.5)
            variance += variance_of_gain(step, part_ns);
    }
    const double *later = means + PARTS - RISES - 1;
    double gain = later[RISES] - later[0], error = sqrt(fmax(variance, 0));
    int rising = 0;
    for (int i = 0; i < RISES; i++) {
        if (later[i] - later[i + 1] > fmax(error / 2, DEEPEST_DIP * gain))
            return false;
        rising += later[i + 1] > later[i];
    }
    growth->bytes_per_s = gain / (RISES * part_ns) * SECOND;
    /* What has slowed down already must show that it does so no further. */
    double margin = later[0] - means[0] > SLOWED_DOWN * gain ? error : -error / 2;
    return gain >= fmax(least, LEAST_OF_LEVEL * later[RISES]) && gain >= STANDARD_ERRORS * error &&
           rising >= RISES - 1 &&
           later[RISES] - later[RISES - 1] >= LEAST_LAST_RISE * gain / RISES &&
           later[RISES] - later[RISES / 2] >= LEAST_PACE * (later[RISES / 2] - later[0]) + margin;
}

/* A vector that fills steadily moves to a larger block ever more seldom, and so looks level for up
 * to half of the time. It grows still if its next move is not yet due. */
static bool grows_in_steps(const struct level_series *series, double least,
                           struct heap_growth *growth)
{
    struct {
        double size, time;
    } last = {0}, before = {0};
    size_t steps = 0;
    double held = 0;
    for (size_t i = 0; i < series->count && step_time(series, i) < series->to_ns; i++) {
        const struct level_step *step = &series->steps[i];
        held += step->bytes.weight;
        if (step->bytes.weight > 0 && (double)step->change->size >= LEAST_STEP * last.size) {
            before = last;
            last.size = (double)step->change->size;
            last.time = (double)(step_time(series, i) - series->from_ns);
            steps++;
        }
    }
    double length = (double)(series->to_ns - series->from_ns), pause = last.time - before.time;
    if (steps < FEWEST_STEPS || last.size - before.size < least ||
        last.size < NEARLY_FULL * held / 2 || held < last.size || pause < length / PARTS ||
        last.time + pause * last.size / before.size < length)
        return false;
    growth->bytes_per_s = before.size / last.time * SECOND;
    return true;
}

/* What the series of one process are judged by. */
struct process_scale {
    process_id process;
    bool ends;
    double least_gain;
    uint64_t exit_ns; /* when it fell silent, if only its exit followed */
};

static bool keeps_growing(struct level_series series, const struct process_scale *scale,
                          struct heap_growth *growth)
{
    *growth = (struct heap_growth){.process = scale->process, .bytes = most_held(&series)};
    if (growth->bytes < scale->least_gain || !cut_teardown(&series, scale->ends, growth))
        return false;
    series.to_ns = LESSER(series.to_ns, scale->exit_ns);
    growth->from_ns = series.from_ns + (series.to_ns - series.from_ns) / 2;
    growth->to_ns = series.to_ns;
    struct heap_growth in_steps = *growth;
    if (!grows_in_steps(&series, scale->least_gain, &in_steps))
        return rises_steadily(&series, scale->least_gain, growth);
    *growth = in_steps;
    return true;
}

static int by_process(const void *first, const void *second)
{
    const struct level_step *a = first, *b = second;
    return COMPARE(a->process, b->process)
               ?: COMPARE(a->change->time_ns, b->change->time_ns) ?: COMPARE(a->change, b->change);
}

static int by_holder(const void *first, const void *second)
{
    const struct level_step *a = first, *b = second;
    return COMPARE(a->holder, b->holder) ?: by_process(first, second);
}

/* Ending takes a process a while, in which nothing can grow. */
static uint64_t start_of_exit(const struct level_series *series)
{
    size_t last = series->count;
    while (last && !(series->steps[last - 1].bytes.weight > 0))
        last--;
    uint64_t silent_ns = last ? step_time(series, last - 1) : 0;
    uint64_t longest_ns = LESSER(LONGEST_EXIT_NS, (series->to_ns - series->from_ns) / 4);
    return series->to_ns - silent_ns <= longest_ns ? silent_ns + 1 : UINT64_MAX;
}

/* A process that lives for a small part of the run gives its memory back by ending. */
static void search_process(const struct query *query, const struct heap_history *history,
                           struct level_step *steps, size_t count, struct heap_growths *growths)
{
    const struct process *process = process_at(query->store, steps->process);
    struct level_series series = {steps, count, GREATER(history->from_ns, process->start_ns),
                                  LESSER(history->to_ns, process->end_ns ?: UINT64_MAX)};
    if (series.to_ns < series.from_ns + SHORTEST_NS ||
        series.to_ns - series.from_ns < (history->to_ns - history->from_ns) / 3)
        return;
    const struct process_scale scale = {
        steps->process, history->reaches_end || series.to_ns < history->to_ns,
        fmax(LEAST_GAIN, LEAST_OF_HEAP * most_held(&series)), start_of_exit(&series)};
    struct heap_growth growth;
    if (keeps_growing(series, &scale, &growth))
        vector_push(growths, growth);
    qsort(steps, count, sizeof *steps, by_holder);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && steps[end].holder == steps[first].holder)
            end++;
        series.steps = steps + first;
        series.count = end - first;
        if (!keeps_growing(series, &scale, &growth))
            continue;
        growth.holder = &query_heap_holders(query)->all.items[steps[first].holder - 1];
        vector_push(growths, growth);
    }
}

static int64_t gained_by(const struct heap_change *change)
{
    return (int64_t)((uint64_t)heap_change_net(change) + change->abandoned);
}

static void search_run(const struct query *query, const struct heap_history *history,
                       struct heap_growths *growths)
{
    const struct stack_holder *of_stack = query_heap_holders(query)->of_stack;
    AUTO(vector_free) struct level_steps steps = {0};
    for (size_t i = 0; i < history->count; i++) {
        const struct heap_change *change = history->changes[i];
        if (gained_by(change) && query_keeps_change(query, change))
            vector_push(&steps,
                        (struct level_step){thread_at(query->store, change->thread)->process,
                                            of_stack[change->stack].holder, change,
                                            heap_bytes(change, gained_by(change))});
    }
    vector_sort(&steps, by_process);
    for (size_t first = 0, end = 0; first < steps.count; first = end) {
        while (end < steps.count && steps.items[end].process == steps.items[first].process)
            end++;
        search_process(query, history, steps.items + first, end - first, growths);
    }
}

static int fastest_first(const void *first, const void *second)
{
    const struct heap_growth *a = first, *b = second;
    return COMPARE(b->bytes_per_s, a->bytes_per_s) ?: COMPARE(a->process, b->process);
}

void growths_find(const struct query *query, struct heap_growths *growths)
{
    AUTO(vector_free) struct heap_growths all = {0};
    vector_for_each (history, query_heap_histories(query))
        search_run(query, history, &all);
    vector_sort(&all, fastest_first);
    AUTO(map_free) struct map seen = {0};
    vector_for_each (growth, &all)
        if (!map_insert(&seen, (uintptr_t)growth->holder)->value++)
            vector_push(growths, *growth);
}

static bool is_during(const struct query *query, const struct heap_growth *growth,
                      const struct heap_change *change)
{
    return thread_at(query->store, change->thread)->process == growth->process &&
           change->time_ns >= growth->from_ns && change->time_ns < growth->to_ns && change->stack &&
           query_keeps_change(query, change);
}

void growth_weigh_stacks(const struct query *query, const struct heap_growth *growth,
                         struct map *weights)
{
    table_for_each (change, heap_change, query->store)
        if (is_during(query, growth, change))
            map_insert(weights, change->stack)->value +=
                (uint64_t)llround(heap_bytes(change, gained_by(change)).weight);
}

struct contribution {
    double gained, lost; /* from the start */
    double gained_later;
    uint64_t samples, last_ns;
};

void growth_add_contributors(const struct query *query, const struct heap_growth *beside,
                             struct heap_growths *contributors)
{
    const struct heap_holders *holders = query_heap_holders(query);
    AUTO_FREE struct contribution *parts = xcalloc(holders->all.count + 1, sizeof *parts);
    struct heap_growth from_start = *beside;
    from_start.from_ns = 0;
    table_for_each (change, heap_change, query->store) {
        if (!is_during(query, &from_start, change))
            continue;
        struct contribution *part = &parts[holders->of_stack[change->stack].holder];
        double bytes = heap_bytes(change, gained_by(change)).weight;
        *(bytes > 0 ? &part->gained : &part->lost) += fabs(bytes);
        if (change->time_ns < beside->from_ns)
            continue;
        part->gained_later += bytes;
        part->samples += bytes > 0 ? change->allocated : 0;
        part->last_ns = bytes > 0 ? GREATER(part->last_ns, change->time_ns) : part->last_ns;
    }
    AUTO(vector_free) struct heap_growths found = {0};
    double length_ns = (double)(beside->to_ns - beside->from_ns);
    for (size_t i = 0; i < holders->all.count; i++) {
        const struct contribution *part = &parts[i + 1];
        if (part->samples < FEWEST_CONTRIBUTED || part->lost > MOST_LOST * part->gained ||
            (double)(beside->to_ns - part->last_ns) > length_ns / 3)
            continue;
        struct heap_growth growth = *beside;
        growth.holder = &holders->all.items[i];
        growth.bytes_per_s = part->gained_later / length_ns * SECOND;
        vector_push(&found, growth);
    }
    vector_sort(&found, fastest_first);
    vector_for_each (growth, &found)
        vector_push(contributors, *growth);
}
