#include "analysis/waits/stalls/stalls.h"

#include "base/clock.h"

#include <math.h>

enum {
    WELL_SEEN = 10 /* samples of usual turns in which a function computes, or its callees do */
};

/* Shares of a stall. */
#define SETS_APART 0.3
#define AS_MUCH 0.03

/* A function's part in some samples, with its callees. */
struct function_part {
    function_id function, caller;
    uint32_t depth;
    double time_ns, computing_samples;
    const struct sample *counted; /* so that recursion counts once */
};

struct function_parts {
    struct VECTOR(struct function_part) list;
    struct map index;
    double time_ns, samples;
};

static void function_parts_free(struct function_parts *parts)
{
    vector_free(&parts->list);
    map_free(&parts->index);
}

static const struct function_part *part_of(const struct function_parts *parts, function_id function)
{
    static const struct function_part none;
    uint64_t index = map_value(&parts->index, function);
    return index ? &parts->list.items[index - 1] : &none;
}

struct stall_naming {
    const struct query *query;
    const struct wait_sites *sites;
    struct frames frames;
    struct map is_programs; /* by site: 1 more than the answer */
    struct map usual;       /* struct function_parts, by thread */
};

static bool is_programs(struct stall_naming *naming, site_id site)
{
    const struct store *store = naming->query->store;
    struct map_entry *known = map_insert(&naming->is_programs, site);
    if (!known->value)
        known->value = 1 + site_is_programs(store, site_at(store, site));
    return known->value - 1;
}

/* A sample of the kernel that was taken by a stop stands for a time that reaches far beyond it. */
static double weight_of(const struct store *store, const struct sample *sample)
{
    site_id site = location_at(store, stack_at(store, sample->stack)->location)->site;
    uint32_t frequency = run_at(store, thread_run(store, sample->thread))->frequency;
    bool is_spread = frequency && !measure_at(store, sample->measure)->wait &&
                     function_is_marker(store, site_at(store, site)->function, MARKER_KERNEL);
    return is_spread ? fmin((double)sample->weight, 2.0 * SECOND / frequency)
                     : (double)sample->weight;
}

/* Returns the innermost of the program's functions, preferring one with a name. */
static function_id add_sample(struct stall_naming *naming, struct function_parts *parts,
                              const struct sample *sample)
{
    const struct store *store = naming->query->store;
    query_stack_frames(naming->query, sample->stack, &naming->frames);
    bool computes = naming->frames.count && is_programs(naming, vector_last(&naming->frames)->site);
    function_id waiter =
        measure_at(store, sample->measure)->wait
            ? site_at(store, wait_site_of(naming->sites, sample)->call.site)->function
            : 0;
    for (size_t at = naming->frames.count; waiter && at; at--)
        if (naming->frames.items[at - 1].function == waiter) {
            naming->frames.count = at;
            break;
        }
    function_id caller = 0, unnamed = 0;
    uint32_t depth = 0;
    double weight = weight_of(store, sample);
    parts->time_ns += weight;
    parts->samples++;
    vector_for_each (frame, &naming->frames) {
        if (!is_programs(naming, frame->site))
            continue;
        struct map_entry *entry = map_insert(&parts->index, frame->function);
        if (!entry->value) {
            vector_push(&parts->list,
                        (struct function_part){frame->function, caller, .depth = depth});
            entry->value = parts->list.count;
        }
        struct function_part *part = &parts->list.items[entry->value - 1];
        if (part->counted != sample) {
            part->time_ns += weight;
            part->computing_samples += computes;
        }
        part->counted = sample;
        depth++;
        *(function_at(store, frame->function)->kind == FUNCTION_NAMED ? &caller : &unnamed) =
            frame->function;
    }
    return caller ? caller : unnamed;
}

static const struct function_parts *usual_parts(struct stall_naming *naming,
                                                const struct event_loop *loop)
{
    enum {
        MOST_SAMPLES = 20000
    };
    struct function_parts *usual = map_pointer(&naming->usual, loop->thread);
    if (usual)
        return usual;
    usual = map_insert(&naming->usual, loop->thread)->pointer = xcalloc(1, sizeof *usual);
    for (size_t at = 0; at < loop->samples.count; at += 1 + loop->samples.count / MOST_SAMPLES)
        if (loop->is_usual[at])
            add_sample(naming, usual, loop->samples.items[at]);
    return usual;
}

static double excess(const struct function_parts *own, const struct function_parts *usual,
                     const struct function_part *part)
{
    return part->time_ns / own->time_ns -
           part_of(usual, part->function)->time_ns / fmax(usual->time_ns, 1);
}

/* A chain of calls is in all of a stall alike. Where usual turns show which call leaves their path,
 * that is the one to name; otherwise the last that still holds all of it. */
static function_id set_apart(const struct store *store, const struct function_parts *own,
                             const struct function_parts *usual, bool only_named)
{
    double most = 0, slack = fmax(AS_MUCH, own->samples > 4 ? 1.01 / own->samples : 0);
    vector_for_each (part, &own->list)
        if (!only_named || function_at(store, part->function)->kind == FUNCTION_NAMED)
            most = fmax(most, excess(own, usual, part));
    const struct function_part *innermost = NULL, *leaves = NULL;
    vector_for_each (part, &own->list) {
        if ((only_named && function_at(store, part->function)->kind != FUNCTION_NAMED) ||
            (most < SETS_APART ? 2 * part->time_ns <= own->time_ns
                               : excess(own, usual, part) < most - slack))
            continue;
        innermost = !innermost || part->depth > innermost->depth ? part : innermost;
        if (part_of(usual, part->function)->time_ns == 0 &&
            part_of(usual, part->caller)->computing_samples >= WELL_SEEN &&
            (!leaves || part->depth < leaves->depth))
            leaves = part;
    }
    return leaves ? leaves->function : innermost ? innermost->function : 0;
}

static int compare_parts(const void *left, const void *right)
{
    const struct stall_part *a = left, *b = right;
    return COMPARE(b->time_ns, a->time_ns);
}

static void describe(struct stall_naming *naming, struct stall *stall)
{
    const struct store *store = naming->query->store;
    AUTO(function_parts_free) struct function_parts own = {0};
    AUTO(map_free) struct map index = {0};
    for (size_t at = stall->turn.first; at < stall->turn.end; at++) {
        const struct sample *sample = stall->loop->samples.items[at];
        bool waits = measure_at(store, sample->measure)->wait;
        function_id function = add_sample(naming, &own, sample);
        struct map_entry *entry = map_insert(&index, map_key_pair(function, waits));
        if (!entry->value) {
            vector_push(&stall->parts, (struct stall_part){function, waits, 0});
            entry->value = stall->parts.count;
        }
        stall->parts.items[entry->value - 1].time_ns += weight_of(store, sample);
        stall->blocked_ns += waits ? (double)sample->weight : 0;
    }
    stall->blocked_ns = fmin(stall->blocked_ns, (double)stall->turn.length_ns);
    vector_sort(&stall->parts, compare_parts);
    if (!own.list.count)
        return;
    const struct function_parts *usual = usual_parts(naming, stall->loop);
    stall->function = set_apart(store, &own, usual, true);
    if (!stall->function)
        stall->function = set_apart(store, &own, usual, false);
}

static int compare_stalls(const void *left, const void *right)
{
    const struct stall *a = left, *b = right;
    return a->turn.length_ns != b->turn.length_ns ? COMPARE(b->turn.length_ns, a->turn.length_ns)
                                                  : COMPARE(a->turn.start_ns, b->turn.start_ns);
}

static bool keeps(const struct query *query, const struct event_loop *loop, const struct turn *turn)
{
    bool by_stack = !query->options.focus && !query->options.ignore;
    size_t kept = 0;
    for (size_t at = turn->first; !by_stack && at < turn->end; at++)
        kept += query_keeps_stack(query, loop->samples.items[at]->stack);
    return (by_stack || 2 * kept > turn->end - turn->first) &&
           query_kept_length(query, turn->thread, turn->start_ns, turn->length_ns);
}

void query_stalls(const struct query *query, size_t most, struct stalls *stalls)
{
    event_loops_find(&stalls->loops, query);
    vector_for_each (loop, &stalls->loops.list)
        vector_for_each (turn, &loop->turns)
            if (keeps(query, loop, turn))
                vector_push(&stalls->list, (struct stall){*turn, .loop = loop});
    vector_sort(&stalls->list, compare_stalls);
    stalls->list.count = LESSER(stalls->list.count, most);
    struct stall_naming naming = {query, .sites = &stalls->loops.idleness->sites};
    vector_for_each (stall, &stalls->list)
        describe(&naming, stall);
    map_for_each (entry, &naming.usual) {
        function_parts_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&naming.usual);
    map_free(&naming.is_programs);
    vector_free(&naming.frames);
}

void stalls_free(struct stalls *stalls)
{
    vector_for_each (stall, &stalls->list)
        vector_free(&stall->parts);
    vector_free(&stalls->list);
    event_loops_free(&stalls->loops);
}

bool stall_is_lack_of_core(const struct stall *stall)
{
    double length_ns = (double)stall->turn.length_ns, own_ns = length_ns - stall->turn.kept_off_ns;
    return 2 * own_ns < length_ns && !loop_finds_long(stall->loop, own_ns);
}

struct number_text usual_turn_text(const struct event_loop *loop)
{
    return loop->usual_ns < 2 * MILLISECOND ? (struct number_text){"under 2 ms"}
                                            : number_time(loop->usual_ns);
}
