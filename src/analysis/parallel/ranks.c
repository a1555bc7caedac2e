#include "analysis/parallel/ranks.h"

#include "analysis/parallel/runtime_places.h"

#include <math.h>

/* A rank is late when it computes this share longer than the others, and they wait for it. */
#define LATE_SHARE 0.1

/* For each key, an amount of each rank. */
struct by_rank {
    struct map row_of_key; /* its index plus one */
    struct VECTOR(uint64_t) keys;
    struct map amounts; /* nanoseconds, by row and index of the rank */
};

struct job_gathering {
    const struct query *query;
    struct job *job;
    uint32_t *rank_of_run; /* its index plus one */
    struct runtime_place *mpi;
    function_id *owner_of_stack;
    struct by_rank functions, calls;
};

static void by_rank_add(struct by_rank *table, uint64_t key, uint32_t rank, double amount)
{
    struct map_entry *entry = map_insert(&table->row_of_key, key);
    if (!entry->value) {
        vector_push(&table->keys, key);
        entry->value = table->keys.count;
    }
    map_insert(&table->amounts, map_key_pair(entry->value - 1, rank))->value += (uint64_t)amount;
}

static double by_rank_at(const struct by_rank *table, size_t row, size_t rank)
{
    return (double)map_value(&table->amounts, map_key_pair(row, rank));
}

static struct rank_spread by_rank_spread(const struct by_rank *table, size_t row,
                                         const struct job *job)
{
    struct rank_spread spread = {.least = INFINITY, .most = -1};
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        double amount = by_rank_at(table, row, rank);
        spread.mean += amount / (double)job->ranks.count;
        if (amount < spread.least)
            spread.least = amount, spread.least_rank = job->ranks.items[rank].number;
        if (amount > spread.most)
            spread.most = amount, spread.most_rank = job->ranks.items[rank].number;
    }
    return spread;
}

/* One rank's amount, less the mean of the others'. */
static double by_rank_excess(const struct by_rank *table, size_t row, size_t rank, double mean,
                             size_t ranks)
{
    return (by_rank_at(table, row, rank) - mean) * (double)ranks / (double)(ranks - 1);
}

static void by_rank_free(struct by_rank *table)
{
    map_free(&table->row_of_key);
    vector_free(&table->keys);
    map_free(&table->amounts);
}

double spread_imbalance(const struct rank_spread *spread)
{
    return spread->most > 0 ? 1 - spread->mean / spread->most : 0;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct mpi_rank *a = left, *b = right;
    return COMPARE(a->number, b->number);
}

static void list_ranks(struct job_gathering *gathering)
{
    const struct store *store = gathering->query->store;
    struct job *job = gathering->job;
    AUTO(map_free) struct map seen = {0};
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        if (run->has_rank && query_keeps_run(gathering->query, id) &&
            !map_insert(&seen, run->rank)->value++)
            vector_push(&job->ranks, (struct mpi_rank){.number = run->rank, .run = id});
    }
    vector_sort(&job->ranks, compare_ranks);
    for (run_id id = 1; job->ranks.count && id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        struct mpi_rank *rank = bsearch(&(struct mpi_rank){.number = run->rank}, job->ranks.items,
                                        job->ranks.count, sizeof *rank, compare_ranks);
        if (!rank || !run->has_rank || !query_keeps_run(gathering->query, id))
            continue;
        gathering->rank_of_run[id] = (uint32_t)(rank - job->ranks.items) + 1;
        rank->wall_ns += (double)run->wall_ns;
    }
}

static void add_time(struct job_gathering *gathering, uint32_t index, stack_id stack,
                     double time_ns)
{
    const struct store *store = gathering->query->store;
    struct mpi_rank *rank = &gathering->job->ranks.items[index];
    const struct runtime_place *place = gathering->mpi ? &gathering->mpi[stack] : NULL;
    /* All below the call counts, since MPI's transports are libraries of many names. */
    if (place && place->entry) {
        rank->mpi_ns += time_ns;
        by_rank_add(&gathering->calls,
                    map_key_pair(location_at(store, place->call)->site, place->entry), index,
                    time_ns);
        return;
    }
    function_id *owner = &gathering->owner_of_stack[stack];
    if (!*owner)
        *owner = site_at(store, stack_program_call(store, stack).site)->function;
    rank->compute_ns += time_ns;
    by_rank_add(&gathering->functions, *owner, index, time_ns);
}

/* MPI's own threads run its inner functions, from libraries that pass for the program's. On a main
 * thread, an inner function is what a tail call left of a real call. */
static bool shows_mpi_call(const struct job_gathering *gathering, const struct sample *sample)
{
    const struct store *store = gathering->query->store;
    const struct runtime_place *place = gathering->mpi ? &gathering->mpi[sample->stack] : NULL;
    return place && place->entry && place->call &&
           (thread_is_main(store, thread_at(store, sample->thread)) ||
            is_mpi_name(function_name(store, place->entry)));
}

static void add_samples(struct job_gathering *gathering)
{
    const struct query *query = gathering->query;
    const struct store *store = query->store;
    struct query_metric metric;
    if (!query_find_time_metric(query, &metric))
        return;
    /* The waits of other threads, such as a library's idle helpers, make no rank late. */
    AUTO_FREE bool *calls_mpi = xcalloc(thread_end(store), sizeof *calls_mpi);
    table_for_each (sample, sample, store)
        calls_mpi[sample->thread] = calls_mpi[sample->thread] || shows_mpi_call(gathering, sample);

    table_for_each (sample, sample, store) {
        uint32_t rank = gathering->rank_of_run[thread_run(store, sample->thread)];
        bool waits = measure_at(store, sample->measure)->wait != WAIT_NONE;
        struct amount amount;
        if (!rank || (waits && !calls_mpi[sample->thread]) ||
            !query_weigh(query, &metric, sample, &amount))
            continue;
        gathering->job->ranks.items[rank - 1].cpu_ns += waits ? 0 : amount.weight;
        add_time(gathering, rank - 1, sample->stack, amount.weight);
    }
}

/* Needs the functions and calls still in the order of their rows. */
static void find_late_rank(const struct job_gathering *gathering, struct mpi_call *waited_in)
{
    struct job *job = gathering->job;
    size_t count = job->ranks.count;
    if (count < 2)
        return;
    const struct mpi_rank *rank = job->ranks.items;
    double compute = 0, mpi = 0;
    vector_for_each (other, &job->ranks) {
        compute += other->compute_ns, mpi += other->mpi_ns;
        rank = other->compute_ns > rank->compute_ns ? other : rank;
    }
    struct late_rank late = {
        .rank = rank,
        .excess_ns = rank->compute_ns - (compute - rank->compute_ns) / (double)(count - 1),
        .others_wait_ns = (mpi - rank->mpi_ns) / (double)(count - 1) - rank->mpi_ns};
    if (late.excess_ns <= LATE_SHARE * (rank->compute_ns + rank->mpi_ns) ||
        late.others_wait_ns < late.excess_ns / 4)
        return;

    size_t index = (size_t)(rank - job->ranks.items);
    for (size_t row = 0; row < job->functions.count; row++) {
        const struct rank_function *function = &job->functions.items[row];
        double excess =
            by_rank_excess(&gathering->functions, row, index, function->self.mean, count);
        if (excess > late.function_excess_ns)
            late.function = function->function, late.function_excess_ns = excess;
    }
    double longest = -INFINITY;
    for (size_t row = 0; row < job->calls.count; row++) {
        const struct mpi_call *call = &job->calls.items[row];
        double wait = -by_rank_excess(&gathering->calls, row, index, call->time.mean, count);
        if (wait > longest)
            *waited_in = *call, longest = wait;
    }
    job->late = late;
}

static int compare_functions(const void *left, const void *right)
{
    const struct rank_function *a = left, *b = right;
    return COMPARE(b->self.most, a->self.most);
}

static int compare_calls(const void *left, const void *right)
{
    const struct mpi_call *a = left, *b = right;
    return COMPARE(b->time.mean, a->time.mean);
}

static void summarise(const struct job_gathering *gathering)
{
    struct job *job = gathering->job;
    for (size_t row = 0; row < gathering->functions.keys.count; row++)
        vector_push(&job->functions,
                    (struct rank_function){(function_id)gathering->functions.keys.items[row],
                                           by_rank_spread(&gathering->functions, row, job)});
    for (size_t row = 0; row < gathering->calls.keys.count; row++) {
        uint64_t key = gathering->calls.keys.items[row];
        vector_push(&job->calls, (struct mpi_call){(site_id)(key >> 32), (function_id)key,
                                                   by_rank_spread(&gathering->calls, row, job)});
    }
    struct mpi_call waited_in = {0};
    find_late_rank(gathering, &waited_in);
    vector_sort(&job->functions, compare_functions);
    vector_sort(&job->calls, compare_calls);
    vector_for_each (call, &job->calls)
        if (call->site == waited_in.site && call->callee == waited_in.callee)
            job->late.call = call;
}

void query_job(const struct query *query, struct job *job)
{
    const struct store *store = query->store;
    *job = (struct job){0};
    AUTO_FREE uint32_t *rank_of_run = xcalloc(run_end(store), sizeof *rank_of_run);
    struct job_gathering gathering = {.query = query, .job = job, .rank_of_run = rank_of_run};
    list_ranks(&gathering);
    if (!job->ranks.count)
        return;
    gathering.mpi = runtime_places(store, ORIGIN_MPI);
    gathering.owner_of_stack = xcalloc(stack_end(store), sizeof(function_id));
    add_samples(&gathering);
    summarise(&gathering);
    free(gathering.mpi);
    free(gathering.owner_of_stack);
    by_rank_free(&gathering.functions);
    by_rank_free(&gathering.calls);
}

void job_free(struct job *job)
{
    vector_free(&job->ranks);
    vector_free(&job->functions);
    vector_free(&job->calls);
}
