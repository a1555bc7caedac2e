#include "store/packed/predict.h"

#include "store/rows.h"
#include "store/tables/waits/span.h"

/* A sample with a new stack has one of the next so many ids. */
enum {
    NEW_FRAMES = 64
};

/* A stack mostly extends the one before it, and with a location that has followed its caller's
 * before. That is given by its rank among those; any other as its id, after all ranks. */
static void subtract_stacks(const struct store *store, struct stack *residue)
{
    AUTO(map_free) struct map ranks = {0};
    AUTO_FREE uint32_t *successors = xcalloc(location_end(store), sizeof *successors);
    for (stack_id id = 1; id < stack_end(store); id++, residue++) {
        const struct stack *stack = stack_at(store, id);
        location_id call = stack_at(store, stack->caller)->location;
        struct map_entry *rank = map_insert(&ranks, map_key_pair(call, stack->location));
        residue->caller = stack->caller + 1 == id ? 0 : stack->caller + 1;
        residue->location =
            rank->value ? (uint32_t)rank->value - 1 : successors[call] + stack->location;
        if (!rank->value)
            rank->value = ++successors[call];
    }
}

static void add_stacks(struct store *store)
{
    AUTO_FREE struct VECTOR(location_id) *successors =
        xcalloc(location_end(store), sizeof *successors);
    struct stack *stacks = table_row(store, &stack_schema, 0);
    for (stack_id id = 1; id < stack_end(store); id++) {
        struct stack *stack = &stacks[id];
        stack->caller = (stack->caller ? stack->caller : id) - 1;
        __typeof__(successors) known = &successors[stacks[stack->caller].location];
        if (stack->location < known->count) {
            stack->location = known->items[stack->location];
        } else {
            stack->location -= (uint32_t)known->count;
            vector_push(known, stack->location);
        }
    }
    for (location_id id = 0; id < location_end(store); id++)
        vector_free(&successors[id]);
}

struct sample_predictor {
    const struct store *store;
    uint64_t *end_of_thread, *weight_of_measure;
    stack_id newest;
};

static struct sample_predictor predictor_new(const struct store *store)
{
    return (struct sample_predictor){store, xcalloc(thread_end(store), sizeof(uint64_t)),
                                     xcalloc(measure_end(store), sizeof(uint64_t)), 0};
}

static void predictor_free(struct sample_predictor *predictor)
{
    free(predictor->end_of_thread);
    free(predictor->weight_of_measure);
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
    predictor->weight_of_measure[sample->measure] = waits ? 0 : sample->weight;
    predictor->newest = GREATER(predictor->newest, sample->stack);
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
        residue->weight -= predictor.weight_of_measure[sample.measure];
        stack_id ahead = sample.stack - predictor.newest;
        residue->stack = ahead < NEW_FRAMES ? ahead : sample.stack + NEW_FRAMES;
        predictor_learn(&predictor, &sample);
    }
}

static void add_samples(struct store *store, uint64_t time_step_ns)
{
    AUTO(predictor_free) struct sample_predictor predictor = predictor_new(store);
    struct sample *sample = table_row(store, &sample_schema, 1);
    for (sample_id id = 1; id < sample_end(store); id++, sample++) {
        uint64_t step = is_wait(store, sample) ? 1 : time_step_ns;
        sample->weight += predictor.weight_of_measure[sample->measure];
        sample->time_ns = (sample->time_ns + predicted_time(&predictor, sample) / step) * step;
        sample->stack += sample->stack < NEW_FRAMES ? predictor.newest : (stack_id)-NEW_FRAMES;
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
    if (schema == &stack_schema)
        subtract_stacks(store, residues);
    else if (schema == &sample_schema)
        subtract_samples(store, time_step_ns, residues);
    else if (schema == &span_schema)
        convert_spans(store, residues, true);
}

void rows_add_prediction(struct store *store, const struct schema *schema, uint64_t time_step_ns)
{
    if (schema == &stack_schema)
        add_stacks(store);
    else if (schema == &sample_schema)
        add_samples(store, time_step_ns);
    else if (schema == &span_schema)
        convert_spans(store, table_row(store, schema, 1), false);
}
