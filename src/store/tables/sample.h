/* An amount of one metric, charged to a stack. Rows are in no particular order. */
#pragma once

#include "base/hash.h"
#include "store/tables/measure.h"
#include "store/tables/stack.h"
#include "store/tables/thread.h"

struct sample {
    uint64_t time_ns; /* when it was taken; for a wait, when that began */
    uint64_t weight;  /* in the metric's unit */
    thread_id thread; /* never 0 */
    stack_id stack;   /* never 0 */
    measure_id measure;
    /* How many random observations stand behind the weight. With 0 there is no interval to give:
     * the amount was counted, as under [unsampled], or came from a file that does not say. */
    uint32_t count;
};

TABLE(sample, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(weight), FIELD_ROW(thread, thread),
      FIELD_ROW(stack, stack), FIELD_ROW(measure, measure), FIELD_NUMBER(count));

/* A wait lasts as long as its weight; any other sample is an instant. */
static inline bool sample_clip(const struct store *store, void *row, uint64_t early_ns)
{
    struct sample *sample = row;
    if (!measure_at(store, sample->measure)->wait || sample->weight <= early_ns)
        return false;
    sample->time_ns += early_ns;
    sample->weight -= early_ns;
    return true;
}

/* Only samples of about equal weight are joined, so that their sum still tells their variance. */
static inline uint64_t sample_key(const void *row)
{
    const struct sample *sample = row;
    uint64_t each = sample->count > 1 ? sample->weight / sample->count : sample->weight;
    uint32_t size_class = sample->count ? 64 - (uint32_t)__builtin_clzll(each | 1) : 0;
    return hash_mix(hash_mix(0, map_key_pair(sample->thread, sample->stack)),
                    map_key_pair(sample->measure, size_class));
}

static inline bool sample_join(void *sum_row, const void *row)
{
    struct sample *sum = sum_row;
    const struct sample *sample = row;
    if (sample->thread != sum->thread || sample->stack != sum->stack ||
        sample->measure != sum->measure || sample->count > UINT32_MAX - sum->count ||
        sample->weight > UINT64_MAX - sum->weight)
        return false;
    sum->weight += sample->weight;
    sum->count += sample->count;
    return true;
}

TABLE_RULES(sample, .clip = sample_clip, .summing = SUMMING_JOINS, .key = sample_key,
            .join = sample_join);
