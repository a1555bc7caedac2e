#include "collect/code/collector.h"

#include "collect/code/kept_code.h"
#include "store/tables/code/source_text.h"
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
    struct stack_heat heat;
    size_t samples;
};

static struct error *open_code(struct collector_host *host, const void *options, void **state)
{
    struct code_collector opened = {host,
                                    .no_source = ((const struct code_options *)options)->no_source};
    *state = xmemdup(&opened, sizeof opened);
    struct store *store = host->store;
    if (opened.no_source)
        property_intern(store, &(struct property){.run = host->run,
                                                  .name = text_intern(store, PROPERTY_NO_SOURCE),
                                                  .number = 1});
    return NULL;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct code_collector *collector = state;
    if (place->stack)
        stack_heat_add(&collector->heat, place->stack, 1);
    collector->samples += event->type == EVENT_SAMPLE;
}

static void flush(void *state, bool last)
{
    struct code_collector *collector = state;
    struct collector_host *host = collector->host;
    if (last)
        keep_hot_code(host->store, host->modules, &collector->heat,
                      LESSER(LEAST_BUDGET + BUDGET_OF_A_SAMPLE * collector->samples, MOST_BUDGET),
                      !collector->no_source);
}

static void keep_stacks(void *state, struct row_ids *kept __attribute__((unused)))
{
    struct code_collector *collector = state;
    stack_heat_settle(&collector->heat, collector->host->store);
}

static void close_code(void *state)
{
    stack_heat_free(&((struct code_collector *)state)->heat);
    free(state);
}

const struct collector collector_code = {
    .open = open_code,
    .event = take_event,
    .flush = flush,
    .keep_stacks = keep_stacks,
    .close = close_code,
};
