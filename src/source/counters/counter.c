#include "source/counters/counter.h"

#include "source/counters/events/pmu.h"

#include <string.h>

void counter_free(struct counter *counter)
{
    free(counter->name);
    free(counter->meaning);
    free(counter->unavailable);
    free(counter->unit);
    vector_free(&counter->encodings);
    *counter = (struct counter){0};
}

void counters_free(struct counters *counters)
{
    vector_for_each (counter, counters)
        counter_free(counter);
    vector_free(counters);
}

struct counter *counters_find(const struct counters *counters, const char *name)
{
    vector_for_each (counter, counters) {
        if (strcmp(counter->name, name) == 0)
            return counter;
    }
    return NULL;
}

unsigned counters_unused_group(const struct counters *counters)
{
    unsigned group = 0;
    vector_for_each (counter, counters)
        group = GREATER(group, counter->group);
    return group + 1;
}

void counters_move(struct counter *from, struct counter *to)
{
    struct counter moved = *from;
    memmove(to + 1, to, (size_t)(from - to) * sizeof moved);
    *to = moved;
}

bool counter_is_clock(const struct counter *counter)
{
    const struct encoding *first = counter->encodings.items;
    return counter->encodings.count && first->attributes.type == PERF_TYPE_SOFTWARE &&
           first->attributes.config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool encoding_is_hardware(const struct encoding *encoding)
{
    uint32_t type = encoding->attributes.type;
    if (encoding->pmu)
        return encoding->pmu->is_core;
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

bool encodings_share_pmu(const struct encoding *one, const struct encoding *other)
{
    return one->pmu == other->pmu && encoding_is_hardware(one) == encoding_is_hardware(other);
}
