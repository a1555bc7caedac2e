#include "analysis/waits/stalls/turns.h"

#include "analysis/waits/stalls/returns.h"
#include "base/clock.h"
#include "base/search.h"

#include <math.h>

enum {
    TIMES_USUAL = 10,
    FEWEST_POLLED = 5, /* a source that polls may miss so many waits in a row */
    FEWEST_BEATS = 3,  /* fewer may be a turn's own request and answer */
    FEWEST_USUAL = 10, /* samples that tell what a usual turn does */
};

#define BRIEF_TURN (SHORTEST_TURN / 2.0)
#define SHORTEST_TURN MILLISECOND
#define SHORTEST_LONG_TURN (5 * MILLISECOND)
/* At each end of a turn it is still leaving or entering its wait. */
#define TURN_EDGE (2 * MILLISECOND)
/* The share of a stretch in which a polled thread may seem blocked though it ran. */
#define MOST_UNSEEN 0.15
/* With this share of the samples, system calls alone show where turns end. */
#define STRONG_BEAT 0.2
/* How often chance may make a gap among all of a loop's samples. */
#define FALSE_GAPS 1e-3

/* What a sample shows of the loop's progress. Each is weaker than the next. */
enum beat {
    BEAT_NONE,
    BEAT_WORK, /* in the function that usual turns spend most in */
    BEAT_CALL, /* in a system call that usual turns make */
    BEAT_WAIT, /* in the loop's wait, which need not block */
};

struct turn_search {
    const struct store *store;
    struct event_loop *loop;
    const struct loop_returns *returns;
    struct map leaves;      /* struct leaf, by stack */
    struct map usual_calls; /* samples, by the path to a system call */
    size_t usual_samples, usual_beats;
    function_id usual_work;
};

/* Where a CPU sample left the program's code. */
struct leaf {
    function_id function;
    uint64_t call; /* a hash of the line and the system call, or 0 */
    bool is_in_wait;
};

static const struct leaf *leaf_of(struct turn_search *search, stack_id stack)
{
    static const char *const transfers[] = {
        "read",   "readv",   "recv",     "recvfrom",   "recvmsg", "write",   "writev",    "send",
        "sendto", "sendmsg", "sendfile", "sendfile64", "accept",  "accept4", "epoll_ctl", NULL};
    const struct store *store = search->store;
    struct map_entry *entry = map_insert(&search->leaves, stack);
    if (entry->pointer)
        return entry->pointer;
    struct program_call call = stack_program_call(store, stack);
    const char *callee = function_name(store, call.callee);
    struct leaf leaf = {.function = site_at(store, call.site)->function};
    if (name_has_word(callee, transfers))
        leaf.call = hash_mix(hash_mix(1, call.site), call.callee);
    leaf.is_in_wait =
        (strstr(callee, "poll") || strstr(callee, "select") || !strcmp(callee, "syscall")) &&
        !strstr(callee, "_ctl") && stack_program_path(store, stack) == search->loop->home->path;
    return entry->pointer = xmemdup(&leaf, sizeof leaf);
}

static bool is_cpu(const struct turn_search *search, size_t at)
{
    return !measure_at(search->store, search->loop->samples.items[at]->measure)->wait;
}

static enum beat beat_at(struct turn_search *search, size_t at)
{
    const struct leaf *leaf = leaf_of(search, search->loop->samples.items[at]->stack);
    if (!is_cpu(search, at))
        return leaf->function == search->usual_work ? BEAT_WORK : BEAT_NONE;
    return leaf->is_in_wait                                                            ? BEAT_WAIT
           : leaf->call && map_value(&search->usual_calls, leaf->call) >= FEWEST_BEATS ? BEAT_CALL
           : leaf->function == search->usual_work                                      ? BEAT_WORK
                                                                                       : BEAT_NONE;
}

static uint64_t time_at(const struct turn_search *search, size_t at)
{
    return sample_moment(search->store, search->loop->samples.items[at]);
}

static struct turn turn_between(const struct turn_search *search,
                                const struct loop_interval *stretch)
{
    size_t count = search->loop->samples.count;
    return (struct turn){search->loop->thread,
                         stretch->start_ns,
                         stretch->end_ns - stretch->start_ns,
                         .first = PARTITION_POINT(i, count, time_at(search, i) < stretch->start_ns),
                         .end = PARTITION_POINT(i, count, time_at(search, i) < stretch->end_ns),
                         .is_cut = stretch->is_cut};
}

bool loop_finds_long(const struct event_loop *loop, double length_ns)
{
    return length_ns >= fmax(TIMES_USUAL * loop->usual_ns, SHORTEST_LONG_TURN);
}

static void learn_sample(struct turn_search *search, size_t at, struct map *functions)
{
    const struct leaf *leaf = leaf_of(search, search->loop->samples.items[at]->stack);
    search->usual_samples++;
    if (leaf->call && is_cpu(search, at))
        map_insert(&search->usual_calls, leaf->call)->value++;
    else
        map_insert(functions, leaf->function)->value++;
}

/* Usual turns are the short stretches, and the short gaps between samples in the wait. A loop that
 * has too few of either is taken to do as usual most of the time. */
static void learn_usual(struct turn_search *search, const struct intervals *stretches)
{
    const struct event_loop *loop = search->loop;
    AUTO(map_free) struct map functions = {0};
    size_t next = 0;
    vector_for_each (stretch, stretches) {
        if (!loop_finds_long(loop, (double)(stretch->end_ns - stretch->start_ns)))
            continue;
        struct turn turn = turn_between(search, stretch);
        for (; next < turn.first; next++)
            learn_sample(search, next, &functions);
        next = turn.end;
        for (size_t at = turn.first, last = at; at < turn.end; at++) {
            if (beat_at(search, at) != BEAT_WAIT)
                continue;
            for (size_t i = last; last > turn.first && at - last < 4 * TIMES_USUAL && i < at; i++)
                learn_sample(search, i, &functions);
            last = at + 1;
        }
    }
    for (; next < loop->samples.count; next++)
        learn_sample(search, next, &functions);
    for (size_t at = 0; search->usual_samples < FEWEST_USUAL && at < loop->samples.count; at++)
        if (is_cpu(search, at))
            map_insert(&functions, leaf_of(search, loop->samples.items[at]->stack)->function)
                ->value++;
    uint64_t most = 0;
    map_for_each (entry, &functions)
        if (entry->value > most) {
            most = entry->value;
            search->usual_work = (function_id)entry->key;
        }
    map_for_each (entry, &search->usual_calls)
        search->usual_beats += entry->value >= FEWEST_BEATS ? entry->value : 0;
}

/* Whether so many samples without a beat are too many for chance. One long wait of a kind that
 * usual turns do not make is enough. */
static bool is_gap(struct turn_search *search, const struct turn *turn, double beat_rate)
{
    double samples = 0, waited_ns = 0;
    for (size_t at = turn->first; at < turn->end; at++)
        if (is_cpu(search, at))
            samples++;
        else if (beat_at(search, at) == BEAT_NONE)
            waited_ns += (double)search->loop->samples.items[at]->weight;
    return waited_ns >= fmax(SHORTEST_LONG_TURN, (double)turn->length_ns / 2) ||
           pow(1 - fmin(beat_rate, 0.5), samples) * (double)search->loop->samples.count <
               FALSE_GAPS;
}

static size_t count_beats(struct turn_search *search, const struct turn *turn, enum beat least)
{
    size_t beats = 0;
    for (size_t at = turn->first; at < turn->end; at++)
        beats += time_at(search, at) > turn->start_ns + TURN_EDGE &&
                 time_at(search, at) + TURN_EDGE < turn->start_ns + turn->length_ns &&
                 beat_at(search, at) >= least;
    return beats;
}

/* Where one sample's part of the time ends, and that of the next begins. */
static uint64_t border_before(const struct turn_search *search, size_t at)
{
    const struct sample *before = search->loop->samples.items[at - 1],
                        *after = search->loop->samples.items[at];
    return !is_cpu(search, at)       ? after->time_ns
           : !is_cpu(search, at - 1) ? before->time_ns + before->weight
                                     : before->time_ns + (after->time_ns - before->time_ns) / 2;
}

/* Adds the gaps between beats that chance cannot explain, and says whether there were any. */
static bool add_gaps(struct turn_search *search, const struct turn *whole, enum beat least,
                     double beat_rate, bool with_ends)
{
    struct event_loop *loop = search->loop;
    size_t before = loop->turns.count, first = whole->first;
    for (size_t at = first; at <= whole->end; at++) {
        if (at < whole->end && beat_at(search, at) < least)
            continue;
        bool opens = first == whole->first, closes = at == whole->end;
        if (at > first && (with_ends || (!opens && !closes))) {
            uint64_t start = opens ? whole->start_ns : border_before(search, first);
            uint64_t end = closes ? whole->start_ns + whole->length_ns : border_before(search, at);
            struct turn gap = {loop->thread,   start,     end - LESSER(start, end),
                               .first = first, .end = at, .is_cut = closes && whole->is_cut};
            if (is_gap(search, &gap, beat_rate))
                vector_push(&loop->turns, gap);
        }
        first = at + 1;
    }
    return loop->turns.count > before;
}

/* A stretch between two waits that blocked is one turn, unless the loop's beat goes on in it. */
static void add_stretch(struct turn_search *search, struct turn turn)
{
    const struct loop_returns *returns = search->returns;
    size_t samples = turn.end - turn.first, calls = count_beats(search, &turn, BEAT_CALL);
    double usual_rate = (double)search->usual_beats / (double)GREATER(search->usual_samples, 1) / 2;
    double rate = fmax((double)calls / (double)GREATER(samples, 1), usual_rate);
    bool blocks_unseen =
        !returns->is_exact && returns_time_off(returns, turn.start_ns, turn.length_ns).unseen_ns >
                                  TURN_EDGE + MOST_UNSEEN * (double)turn.length_ns;
    bool is_many = calls >= FEWEST_BEATS || count_beats(search, &turn, BEAT_WAIT) || blocks_unseen;
    bool looks_usual = 2 * count_beats(search, &turn, BEAT_WORK) > samples;
    if (looks_usual && rate < STRONG_BEAT && add_gaps(search, &turn, BEAT_WORK, 0.5, is_many))
        return;
    if (is_many) {
        add_gaps(search, &turn, BEAT_CALL, rate, true);
        return;
    }
    /* Without usual turns to go by, a function that only long ones call is no usual work. */
    turn.may_be_many = looks_usual && !is_gap(search, &turn, usual_rate) &&
                       (search->usual_samples >= FEWEST_USUAL ||
                        (double)turn.length_ns > search->loop->life_ns / 2);
    turn.may_be_many |= !returns->is_exact && !is_gap(search, &turn, 0.5);
    if (returns->is_exact || samples >= FEWEST_POLLED || is_gap(search, &turn, 0))
        vector_push(&search->loop->turns, turn);
}

static double median_length(const struct loop_returns *returns)
{
    AUTO(vector_free) struct VECTOR(double) lengths = {0};
    vector_for_each (stretch, &returns->stretches)
        vector_push(&lengths, (double)(stretch->end_ns - stretch->start_ns));
    vector_sort(&lengths, compare_doubles);
    size_t count = lengths.count + returns->brief_turns, middle = (count - 1) / 2;
    return count <= 2 || !lengths.count    ? 0
           : middle < returns->brief_turns ? BRIEF_TURN
                                           : lengths.items[middle - returns->brief_turns];
}

static void find_turns(const struct store *store, struct event_loop *loop,
                       const struct loop_returns *returns)
{
    struct turn_search search = {store, .loop = loop, .returns = returns};
    loop->usual_ns = median_length(returns);
    loop->life_ns = returns->life_ns;
    learn_usual(&search, &returns->stretches);
    vector_for_each (stretch, &returns->stretches) {
        if (stretch->end_ns - stretch->start_ns < SHORTEST_TURN)
            continue;
        add_stretch(&search, turn_between(&search, stretch));
    }
    loop->is_usual = xcalloc(loop->samples.count + 1, sizeof *loop->is_usual);
    memset(loop->is_usual, true, loop->samples.count);
    vector_for_each (turn, &loop->turns) {
        turn->kept_off_ns = returns_time_off(returns, turn->start_ns, turn->length_ns).kept_off_ns;
        if (loop_finds_long(loop, (double)turn->length_ns))
            memset(loop->is_usual + turn->first, false, turn->end - turn->first);
    }
    map_free_with_pointers(&search.leaves);
    map_free(&search.usual_calls);
}

/* A runtime's scheduler hands its poller from thread to thread, and MPI's polls for one call. */
static bool runs_loop(const struct event_loops *loops, const struct query *query, thread_id thread)
{
    const struct store *store = query->store;
    const struct wait_site *home = loops->idleness->homes[thread].site;
    return home && wait_way_multiplexes(home->way) && query_keeps_thread(query, thread) &&
           run_at(store, thread_run(store, thread))->has_times && !home->is_runtimes &&
           !loops->idleness->uses_mpi;
}

void event_loops_find(struct event_loops *loops, const struct query *query)
{
    const struct store *store = query->store;
    loops->idleness = query_idleness(query);
    AUTO_FREE struct loop_returns **returns = xcalloc(thread_end(store), sizeof(void *));
    bool any = false;
    for (thread_id id = 1; id < thread_end(store); id++)
        if (runs_loop(loops, query, id))
            any = (returns[id] = xcalloc(1, sizeof **returns));
    if (any)
        returns_find(loops->idleness, returns);
    for (thread_id id = 1; id < thread_end(store); id++) {
        if (!returns[id])
            continue;
        struct event_loop loop = {id, .home = loops->idleness->homes[id].site};
        vector_for_each (sample, &returns[id]->samples)
            vector_push(&loop.samples, *sample);
        find_turns(store, &loop, returns[id]);
        vector_push(&loops->list, loop);
        returns_free(returns[id]);
    }
}

void event_loops_free(struct event_loops *loops)
{
    vector_for_each (loop, &loops->list) {
        vector_free(&loop->samples);
        vector_free(&loop->turns);
        free(loop->is_usual);
    }
    vector_free(&loops->list);
}
