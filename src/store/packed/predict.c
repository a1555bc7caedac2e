#include "store/packed/predict.h"

#include "store/rows.h"
#include "store/tables/waits/span.h"

/* A location lies in its function's module, and near the last one of that function. */
static void convert_locations(const struct store *store, struct location *location, bool subtracts)
{
    AUTO_FREE uint64_t *last = xcalloc(function_end(store), sizeof *last);
    for (location_id id = 1; id < location_end(store); id++, location++) {
        function_id function = site_outer_function(store, location->site);
        uint64_t address = location->address + (subtracts ? 0 : last[function]);
        location->address = address - (subtracts ? last[function] : 0);
        location->module ^= function_at(store, function)->module;
        last[function] = address;
    }
}

static bool is_extended_by_next(const struct store *store, stack_id id)
{
    return id + 1 < stack_end(store) && stack_at(store, id + 1)->caller == id;
}

/* A stack mostly extends the one before it, and with a location that has followed its caller's
 * before. That is given by its rank among those, with calls and leaves ranked apart. After all
 * ranks comes the location that was added next, and then any other by its id. */
static void subtract_stacks(const struct store *store, struct stack *residue)
{
    AUTO(map_free) struct map ranks = {0};
    AUTO_FREE uint32_t *successors = xcalloc(location_end(store), 2 * sizeof *successors);
    location_id newest = 0;
    for (stack_id id = 1; id < stack_end(store); id++, residue++) {
        const struct stack *stack = stack_at(store, id);
        uint32_t list =
            2 * stack_at(store, stack->caller)->location + is_extended_by_next(store, id);
        struct map_entry *rank = map_insert(&ranks, map_key_pair(list, stack->location));
        residue->caller = stack->caller + 1 == id ? 0 : stack->caller + 1;
        residue->location =
            rank->value
                ? (uint32_t)rank->value - 1
                : successors[list] + (stack->location == newest + 1 ? 0 : stack->location + 1);
        if (!rank->value)
            rank->value = ++successors[list];
        newest = GREATER(newest, stack->location);
    }
}

static void add_stacks(struct store *store)
{
    AUTO_FREE struct VECTOR(location_id) *successors =
        xcalloc(location_end(store), 2 * sizeof *successors);
    struct stack *stacks = table_row(store, &stack_schema, 0);
    for (stack_id id = 1; id < stack_end(store); id++)
        stacks[id].caller = (stacks[id].caller ? stacks[id].caller : id) - 1;
    location_id newest = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        struct stack *stack = &stacks[id];
        __typeof__(successors) known =
            &successors[2 * stacks[stack->caller].location + is_extended_by_next(store, id)];
        if (stack->location < known->count) {
            stack->location = known->items[stack->location];
            continue;
        }
        stack->location = stack->location == known->count
                              ? newest + 1
                              : stack->location - (uint32_t)known->count - 1;
        vector_push(known, stack->location);
        newest = GREATER(newest, stack->location);
    }
    for (size_t i = 0; i < 2 * (size_t)location_end(store); i++)
        vector_free(&successors[i]);
}

/* The stacks that samples had so far, the most frequent first. */
struct stack_ranking {
    struct VECTOR(stack_id) stacks;
    uint32_t *rank_of_stack, *count_of_stack;
    struct VECTOR(uint32_t) more_frequent; /* by a count: how many stacks have a higher one */
};

static void ranking_count(struct stack_ranking *ranking, stack_id stack)
{
    uint32_t count = ranking->count_of_stack[stack]++;
    if (!count) {
        ranking->rank_of_stack[stack] = (uint32_t)ranking->stacks.count;
        vector_push(&ranking->stacks, stack);
    }
    if (count == ranking->more_frequent.count)
        vector_push(&ranking->more_frequent, 0);
    /* It trades places with the first of those that were as frequent. */
    uint32_t from = ranking->rank_of_stack[stack], to = ranking->more_frequent.items[count]++;
    stack_id other = ranking->stacks.items[from] = ranking->stacks.items[to];
    ranking->rank_of_stack[other] = from;
    ranking->stacks.items[to] = stack;
    ranking->rank_of_stack[stack] = to;
}

struct sample_predictor {
    const struct store *store;
    uint64_t *end_of_thread;
    struct sample *last_of_measure;
    stack_id next_leaf; /* the stack that a sample has if it is the first to have one */
    struct stack_ranking ranking;
};

static struct sample_predictor predictor_new(const struct store *store)
{
    return (struct sample_predictor){
        store, xcalloc(thread_end(store), sizeof(uint64_t)),
        xcalloc(measure_end(store), sizeof(struct sample)),
        .ranking = {.rank_of_stack = xcalloc(stack_end(store), sizeof(uint32_t)),
                    .count_of_stack = xcalloc(stack_end(store), sizeof(uint32_t))}};
}

static void predictor_free(struct sample_predictor *predictor)
{
    free(predictor->end_of_thread);
    free(predictor->last_of_measure);
    free(predictor->ranking.rank_of_stack);
    free(predictor->ranking.count_of_stack);
    vector_free(&predictor->ranking.stacks);
    vector_free(&predictor->ranking.more_frequent);
}

/* A wait begins where the thread's last sample ended, and a CPU sample comes its weight later. */
static uint64_t predicted_time(const struct sample_predictor *predictor,
                               const struct sample *sample)
{
    const struct measure *measure = measure_at(predictor->store, sample->measure);
    bool follows =
        !measure->wait && metric_at(predictor->store, measure->metric)->unit == UNIT_NANOSECONDS;
    return predictor->end_of_thread[sample->thread] + (follows ? sample->weight : 0);
}

static bool is_wait(const struct store *store, const struct sample *sample)
{
    return measure_at(store, sample->measure)->wait != WAIT_NONE;
}

static void predictor_learn(struct sample_predictor *predictor, const struct sample *sample)
{
    bool waits = is_wait(predictor->store, sample);
    predictor->end_of_thread[sample->thread] = sample->time_ns + (waits ? sample->weight : 0);
    predictor->last_of_measure[sample->measure] =
        (struct sample){.weight = waits ? 0 : sample->weight, .count = sample->count};
    ranking_count(&predictor->ranking, sample->stack);
    if (sample->stack < predictor->next_leaf)
        return;
    predictor->next_leaf = sample->stack + 1;
    while (is_extended_by_next(predictor->store, predictor->next_leaf))
        predictor->next_leaf++;
}

static void subtract_samples(const struct store *store, uint64_t time_step_ns,
                             struct sample *residue)
{
    AUTO(predictor_free) struct sample_predictor predictor = predictor_new(store);
    for (sample_id id = 1; id < sample_end(store); id++, residue++) {
        struct sample sample = *residue;
        uint64_t step = is_wait(store, &sample) ? 1 : time_step_ns;
        sample.time_ns -= sample.time_ns % step;
        residue->time_ns = sample.time_ns / step - predicted_time(&predictor, &sample) / step;
        residue->weight -= predictor.last_of_measure[sample.measure].weight;
        residue->count ^= predictor.last_of_measure[sample.measure].count;
        const struct stack_ranking *ranking = &predictor.ranking;
        residue->stack = sample.stack == predictor.next_leaf ? 0
                         : ranking->count_of_stack[sample.stack]
                             ? ranking->rank_of_stack[sample.stack] + 1
                             : (uint32_t)ranking->stacks.count + sample.stack;
        predictor_learn(&predictor, &sample);
    }
}

static void add_samples(struct store *store, uint64_t time_step_ns)
{
    AUTO(predictor_free) struct sample_predictor predictor = predictor_new(store);
    struct sample *sample = table_row(store, &sample_schema, 1);
    for (sample_id id = 1; id < sample_end(store); id++, sample++) {
        uint64_t step = is_wait(store, sample) ? 1 : time_step_ns;
        sample->weight += predictor.last_of_measure[sample->measure].weight;
        sample->count ^= predictor.last_of_measure[sample->measure].count;
        sample->time_ns = (sample->time_ns + predicted_time(&predictor, sample) / step) * step;
        uint32_t ranked = (uint32_t)predictor.ranking.stacks.count;
        sample->stack = !sample->stack ? predictor.next_leaf
                        : sample->stack <= ranked
                            ? predictor.ranking.stacks.items[sample->stack - 1]
                            : sample->stack - ranked;
        predictor_learn(&predictor, sample);
    }
}

/* A span is often all of one state. This trades that part for 1, and is its own inverse. */
static uint64_t swap_whole(uint64_t part_ns, uint64_t length_ns)
{
    return !length_ns ? part_ns : part_ns == length_ns ? 1 : part_ns == 1 ? length_ns : part_ns;
}

static void convert_spans(const struct store *store, struct span *span, bool subtracts)
{
    AUTO_FREE uint64_t *end_of_thread = xcalloc(thread_end(store), sizeof *end_of_thread);
    for (span_id id = 1; id < span_end(store); id++, span++) {
        uint64_t *end = &end_of_thread[span->thread];
        uint64_t start = span->start_ns + (subtracts ? 0 : *end);
        span->start_ns = start - (subtracts ? *end : 0);
        span->running_ns = swap_whole(span->running_ns, span->length_ns);
        span->runnable_ns = swap_whole(span->runnable_ns, span->length_ns);
        *end = start + span->length_ns;
    }
}

void rows_subtract_prediction(const struct store *store, const struct schema *schema,
                              uint64_t time_step_ns, void *residues)
{
    if (schema == &location_schema)
        convert_locations(store, residues, true);
    else if (schema == &stack_schema)
        subtract_stacks(store, residues);
    else if (schema == &sample_schema)
        subtract_samples(store, time_step_ns, residues);
    else if (schema == &span_schema)
        convert_spans(store, residues, true);
}

void rows_add_prediction(struct store *store, const struct schema *schema, uint64_t time_step_ns)
{
    if (schema == &location_schema)
        convert_locations(store, table_row(store, schema, 1), false);
    else if (schema == &stack_schema)
        add_stacks(store);
    else if (schema == &sample_schema)
        add_samples(store, time_step_ns);
    else if (schema == &span_schema)
        convert_spans(store, table_row(store, schema, 1), false);
}
