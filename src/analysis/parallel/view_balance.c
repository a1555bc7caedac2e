/* The hot functions' work in each thread, process, program or run. */
#include "analysis/parallel/balance.h"
#include "analysis/parallel/runtime_places.h"
#include "query/numbers.h"
#include "query/sums/whole_tree.h"
#include "store/profile/commands.h"
#include "table/view.h"

#include <math.h>

#define LEAST_SHARE 0.005

enum {
    MOST_FUNCTIONS = 14, /* each takes one bit of a mask */
    FUNCTIONS_HOWEVER_SMALL = 5,
    /* So many processes, as a build or a script has, are first shown by their program. */
    CROWD = 32,
};

enum across {
    ACROSS_THREADS,
    ACROSS_PROCESSES,
    ACROSS_PROGRAMS,
    ACROSS_RUNS,
    ACROSS_COUNT,
};

const char *balance_across_name(size_t index)
{
    static const char *const names[] = {"threads", "processes", "programs", "runs", NULL};
    return names[index];
}

struct balance {
    const struct query *query;
    struct runtime_place *openmp, *mpi;
    uint32_t *part_of_thread;
    struct strings parts; /* their names */
    struct call_tree tree;
    struct VECTOR(const struct group *) functions;
    uint16_t *rows_of_stack;
    double *amounts; /* for all work and then each function, by part */
    double spun;
};

static void balance_free(struct balance *balance)
{
    free(balance->openmp);
    free(balance->mpi);
    free(balance->part_of_thread);
    strings_free(&balance->parts);
    call_tree_free(&balance->tree);
    vector_free(&balance->functions);
    free(balance->rows_of_stack);
    free(balance->amounts);
}

static char *part_name(const struct store *store, enum across across, thread_id id)
{
    const struct thread *thread = thread_at(store, id);
    const struct process *process = process_at(store, thread->process);
    const struct run *run = run_at(store, process->run);
    if (across == ACROSS_THREADS)
        return xformat("%s %u", thread->name ? text_at(store, thread->name) : "thread",
                       thread->tid);
    if (across == ACROSS_PROCESSES)
        return xformat("%s %u", process_label(store, thread->process), process->pid);
    if (across == ACROSS_PROGRAMS)
        return xstrdup(text_at(store, process->name));
    return run->has_rank ? xformat("rank %u", run->rank)
                         : xformat("%s%srun %u", text_at(store, run->label), run->label ? ", " : "",
                                   process->run);
}

static void divide(struct balance *balance, enum across across)
{
    const struct store *store = balance->query->store;
    AUTO(map_free) struct map parts = {0};
    strings_free(&balance->parts);
    for (thread_id id = 1; id < thread_end(store); id++) {
        if (!query_keeps_thread(balance->query, id))
            continue;
        process_id process = thread_at(store, id)->process;
        const uint32_t keys[ACROSS_COUNT] = {id, process, process_at(store, process)->name,
                                             thread_run(store, id)};
        struct map_entry *part = map_insert(&parts, keys[across]);
        if (!part->value) {
            vector_push(&balance->parts, part_name(store, across, id));
            part->value = balance->parts.count;
        }
        balance->part_of_thread[id] = (uint32_t)part->value - 1;
    }
}

/* Lists in the summary each way that gives several parts, and takes --across or the likeliest. */
static enum across choose_across(struct balance *balance, struct result *result)
{
    const struct query *query = balance->query;
    size_t counts[ACROSS_COUNT];
    json_t *choices = json_array();
    for (enum across each = 0; each < ACROSS_COUNT; each++) {
        divide(balance, each);
        counts[each] = balance->parts.count;
        if (counts[each] > 1)
            json_array_append_new(choices, json_string(balance_across_name(each)));
    }
    enum across across =
        run_at(query->store, run_end(query->store) - 1)->has_rank && counts[ACROSS_RUNS] > 1
            ? ACROSS_RUNS
        : counts[ACROSS_PROCESSES] > CROWD && counts[ACROSS_PROGRAMS] > 1 ? ACROSS_PROGRAMS
                                                                          : ACROSS_THREADS;
    for (enum across each = 0; query->options.across && each < ACROSS_COUNT; each++)
        across = strcmp(query->options.across, balance_across_name(each)) ? across : each;
    divide(balance, across);
    result_summary(result, "across", json_string(balance_across_name(across)));
    result_summary(result, "across_choices", choices);
    return across;
}

/* MPI spins in the libraries of its transports, so all that lies below one of its calls counts. */
static bool spins(const struct balance *balance, stack_id stack)
{
    return (balance->openmp && balance->openmp[stack].inside) ||
           (balance->mpi && balance->mpi[stack].entry);
}

static double cost_of(const struct balance *balance, const struct group *group)
{
    return (balance->query->options.with_callees ? group->total : group->self).weight;
}

static int by_cost(const void *left, const void *right, void *balance)
{
    const struct group *a = *(const struct group *const *)left,
                       *b = *(const struct group *const *)right;
    int order = COMPARE(cost_of(balance, b), cost_of(balance, a));
    return order ? order : COMPARE(a->key, b->key);
}

static void sum_work(struct balance *balance)
{
    const struct query *query = balance->query;
    if (!balance->openmp && !balance->mpi) {
        query_function_sums(query, &query->metric, SUM_AMOUNTS, &balance->tree);
        return;
    }
    AUTO(histogram_free) struct stack_histogram work = {0};
    query_for_each (each, query, &query->metric) {
        if (spins(balance, each->stack))
            balance->spun += each->amount.weight;
        else
            histogram_add(&work, query->store, each->stack, each->amount);
    }
    call_tree_build(&balance->tree, query, &work, frame_key_function, NULL);
}

/* Returns how many more there are. */
static size_t choose_functions(struct balance *balance)
{
    vector_for_each (group, &balance->tree.groups)
        if (cost_of(balance, group) > 0)
            vector_push(&balance->functions, group);
    size_t all = balance->functions.count, kept = LESSER(all, MOST_FUNCTIONS);
    if (all)
        qsort_r(balance->functions.items, all, sizeof(void *), by_cost, balance);
    while (kept > FUNCTIONS_HOWEVER_SMALL &&
           cost_of(balance, balance->functions.items[kept - 1]) <
               LEAST_SHARE * call_tree_total(&balance->tree).weight)
        kept--;
    balance->functions.count = kept;
    return all - kept;
}

/* For each stack, a bit for each row that it counts in. Bit 0 is that of all work. */
static uint16_t *rows_of_stacks(const struct balance *balance)
{
    const struct query *query = balance->query;
    const struct store *store = query->store;
    bool with_callees = query->options.with_callees;
    AUTO_FREE uint16_t *of_function = xcalloc(function_end(store), sizeof *of_function);
    for (size_t i = 0; i < balance->functions.count; i++)
        of_function[balance->functions.items[i]->frame.function] = (uint16_t)(2U << i);
    AUTO_FREE uint16_t *of_location = xcalloc(location_end(store), sizeof *of_location);
    AUTO(vector_free) struct frames frames = {0};
    for (location_id id = 1; id < location_end(store); id++) {
        frames.count = 0;
        query_location_frames(query, id, &frames);
        vector_for_each (frame, &frames)
            of_location[id] =
                1 | of_function[frame->function] | (with_callees ? of_location[id] : 0);
    }
    uint16_t *rows = xcalloc(stack_end(store), sizeof *rows);
    rows[0] = 1;
    const struct stack *stacks = stack_at(store, 0);
    for (stack_id id = 1, end = stack_end(store); id < end; id++) {
        uint16_t own = of_location[stacks[id].location];
        rows[id] = own | (with_callees || !own ? rows[stacks[id].caller] : 0);
    }
    return rows;
}

static inline void add_sample(void *context, struct visited_sample sample)
{
    const struct balance *balance = context;
    uint32_t part = balance->part_of_thread[sample.thread];
    for (unsigned rows = spins(balance, sample.stack) ? 0 : balance->rows_of_stack[sample.stack];
         rows; rows &= rows - 1)
        balance->amounts[(size_t)__builtin_ctz(rows) * balance->parts.count + part] +=
            sample.amount.weight;
}

static void add_up(struct balance *balance)
{
    const struct query *query = balance->query;
    balance->rows_of_stack = rows_of_stacks(balance);
    balance->amounts =
        xcalloc(balance->parts.count, (balance->functions.count + 1) * sizeof(double));
    query_visit(query, &query->metric, query_sample_order(query, &query->metric), add_sample,
                balance);
}

static void add_row(struct result *result, const struct balance *balance, const char *name,
                    const double *amounts)
{
    json_t *list = json_array();
    size_t most = 0;
    double sum = 0, least = amounts[0];
    for (size_t i = 0; i < balance->parts.count; i++) {
        json_array_append_new(
            list, (result->unit == UNIT_NANOSECONDS ? json_of_time : json_of_number)(amounts[i]));
        most = amounts[i] > amounts[most] ? i : most;
        least = fmin(least, amounts[i]);
        sum += amounts[i];
    }
    double mean = sum / (double)balance->parts.count;
    result_row(result);
    result_number(result, "least", least);
    result_number(result, "mean", mean);
    result_number(result, "most", amounts[most]);
    result_number(result, "imbalance_pct", 100 * (amounts[most] - mean) / amounts[most]);
    result_text(result, "most_in", balance->parts.items[most]);
    result_text(result, "name", name);
    result_json(result, "amounts", list);
}

static json_t *parts_json(const struct balance *balance)
{
    json_t *parts = json_array();
    vector_for_each (name, &balance->parts)
        json_array_append_new(parts, json_pack("{so s[]}", "name", json_of_text(*name), "threads"));
    const struct store *store = balance->query->store;
    for (thread_id id = 1; id < thread_end(store); id++)
        if (query_keeps_thread(balance->query, id))
            json_array_append_new(
                json_object_get(json_array_get(parts, balance->part_of_thread[id]), "threads"),
                json_pack("{si sI}", "run", thread_run(store, id), "tid",
                          (json_int_t)thread_at(store, id)->tid));
    return parts;
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"least", "Least", COLUMN_AMOUNT, .optional = 1},
        {"mean", "Mean", .type = COLUMN_AMOUNT},
        {"most", "Most", .type = COLUMN_AMOUNT},
        {"imbalance_pct", "Imbalance", .type = COLUMN_PERCENT},
        {"most_in", "Most in", .type = COLUMN_TEXT},
        {"name", "Function", .type = COLUMN_NAME},
        {"amounts", .type = COLUMN_JSON},
    };
    const struct store *store = query->store;
    AUTO(balance_free)
    struct balance balance = {query, runtime_places(store, ORIGIN_OPENMP),
                              runtime_places(store, ORIGIN_MPI),
                              .part_of_thread = xcalloc(thread_end(store), sizeof(uint32_t))};
    AUTO_FREE char *what =
        xformat("Work across %s", balance_across_name(choose_across(&balance, result)));
    sum_work(&balance);
    size_t left_out = choose_functions(&balance);
    add_up(&balance);
    result_columns(result, columns, LENGTH(columns));
    for (size_t i = 0; balance.functions.count && i <= balance.functions.count; i++)
        add_row(result, &balance,
                i ? function_name(store, balance.functions.items[i - 1]->frame.function)
                  : "[all work]",
                &balance.amounts[i * balance.parts.count]);
    result_summary(result, "parts", parts_json(&balance));
    view_title(result, what, &query->metric, call_tree_total(&balance.tree));
    result_note(result,
                "Imbalance is how far the mean lies below the most, as a share of the most.");
    if (balance.spun > 0)
        result_note(result, "%s inside OpenMP or MPI is waiting, not work, and is left out.",
                    number_amount(balance.spun, query->metric.unit).text);
    if (left_out)
        result_note(result, "%s not shown; --focus brings any in.",
                    number_of((double)left_out, "smaller function is", "smaller ones are").text);
    return NULL;
}

const struct view view_balance = {
    .name = "balance",
    .summary = "How evenly threads, processes or ranks share the work",
    .needs = NEEDS_SUMS,
    .build = build,
};
