#include "collect/code/collector.h"

#include "collect/code/kept_code.h"
#include "store/tables/code/source_text.h"
#include "store/tables/memory/heap_change.h"
#include "store/tables/property.h"

/* Longer recordings can afford more code. */
enum {
    LEAST_BUDGET = 16 << 10,
    BUDGET_OF_A_SAMPLE = 4,
    MOST_BUDGET = 2 << 20,
};

struct code_collector {
    struct collector_host *host;
    bool no_source;
    struct stack_heat heat, heap[HEAP_HEATS];
    size_t samples;
};

static struct error *open_code(struct collector_host *host, const void *options, void **state)
{
    struct code_collector opened = {host,
                                    .no_source = ((const struct code_options *)options)->no_source};
    *state = xmemdup(&opened, sizeof opened);
    if (opened.no_source)
        run_add_property(host->store, host->run, PROPERTY_NO_SOURCE, NULL, 1);
    return NULL;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct code_collector *collector = state;
    if (place->stack)
        stack_heat_add(&collector->heat, place->stack, 1);
    collector->samples += event->type == EVENT_SAMPLE;
}

static void heat_allocators(struct stack_heat *heap, const struct store *store)
{
    const uint32_t brief_bits = 20; /* a millisecond */
    table_for_each (change, heap_change, store) {
        double blocks = 1 / heap_chance(change->size, change->interval);
        double bytes = blocks * (double)change->size, allocated = (double)change->allocated;
        double brief = change->lifetime_bits <= brief_bits ? (double)change->freed : 0;
        stack_heat_add(&heap[HEAT_OF_BYTES], change->stack, allocated * bytes);
        stack_heat_add(&heap[HEAT_OF_BLOCKS], change->stack, allocated * blocks);
        stack_heat_add(&heap[HEAT_OF_LASTING_BYTES], change->stack, (allocated - brief) * bytes);
    }
}

static void flush(void *state, bool last)
{
    struct code_collector *collector = state;
    struct collector_host *host = collector->host;
    heat_allocators(collector->heap, host->store);
    if (last)
        keep_hot_code(host->store, host->modules, &collector->heat, collector->heap,
                      LESSER(LEAST_BUDGET + BUDGET_OF_A_SAMPLE * collector->samples, MOST_BUDGET),
                      !collector->no_source);
}

static void keep_rows(void *state, struct live_rows *live __attribute__((unused)))
{
    struct code_collector *collector = state;
    stack_heat_settle(&collector->heat, collector->host->store);
    for (size_t i = 0; i < HEAP_HEATS; i++)
        stack_heat_settle(&collector->heap[i], collector->host->store);
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct code_collector *collector = state;
    stack_heat_forget(&collector->heat, live);
    for (size_t i = 0; i < HEAP_HEATS; i++)
        stack_heat_forget(&collector->heap[i], live);
}

static void close_code(void *state)
{
    struct code_collector *collector = state;
    stack_heat_free(&collector->heat);
    for (size_t i = 0; i < HEAP_HEATS; i++)
        stack_heat_free(&collector->heap[i]);
    free(state);
}

const struct collector collector_code = {
    .open = open_code,
    .event = take_event,
    .flush = flush,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_code,
};
