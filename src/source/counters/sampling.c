#include "source/counters/sampling.h"

#include "base/random.h"
#include "source/counters/events/names.h"

#include <string.h>

#define LOAD_HELPER "mem-loads-aux"
#define TYPICAL_CYCLES_PER_SECOND 3e9

/* These only lead a group, and cannot be sampled on. */
static bool is_helper(const struct counter *counter)
{
    return strstr(counter->name, LOAD_HELPER) || strcmp(counter->meaning, "slots") == 0;
}

bool counter_samples_memory(const struct counter *counter)
{
    return !is_helper(counter) &&
           (strstr(counter->name, "mem-loads") || strstr(counter->name, "mem-stores"));
}

/* Since Sapphire Rapids, a load's data source is right only in a group that this event leads. */
static struct error *add_load_helper(const struct pmus *pmus, struct counters *counters)
{
    for (size_t i = 0, count = counters->count; i < count; i++) {
        const struct counter *loads = &counters->items[i];
        if (loads->group || is_helper(loads) || !strstr(loads->name, "mem-loads") ||
            counters_find(counters, LOAD_HELPER) || !pmus_cores_offer(pmus, LOAD_HELPER))
            continue;
        TRY(counters_parse(pmus, LOAD_HELPER, counters));
        struct counter *helper = vector_last(counters);
        helper->by_default = true;
        helper->group = counters->items[i].group = counters_unused_group(counters);
        counters_move(helper, &counters->items[i]);
    }
    return NULL;
}

/* The kernel's tuning of periods drops counts when the pace changes, so it is left to those events
 * whose pace cannot be foreseen. A random period keeps out of step with the program's rhythm. */
static void set_pace(const struct counter *counter, struct perf_event_attr *attributes,
                     uint32_t rate, struct random *random)
{
    bool follows_cycles = strcmp(counter->meaning, "cycles") == 0 ||
                          strcmp(counter->meaning, "ref-cycles") == 0 ||
                          strcmp(counter->meaning, "instructions") == 0;
    if (attributes->type == PERF_TYPE_TRACEPOINT) {
        attributes->sample_period = 1;
    } else if (follows_cycles || counter_is_clock(counter)) {
        double per_second = follows_cycles ? TYPICAL_CYCLES_PER_SECOND : (double)SECOND;
        attributes->sample_period =
            (uint64_t)(per_second / rate * (0.9 + 0.2 * random_fraction(random)));
    } else {
        attributes->freq = 1;
        attributes->sample_freq = rate;
    }
}

struct error *sampling_prepare(const struct pmus *pmus, struct counters *counters, uint32_t rate)
{
    TRY(add_load_helper(pmus, counters));
    struct random random = random_fresh();
    vector_for_each (counter, counters) {
        uint32_t own_rate = counter->by_default ? GREATER(rate / DEFAULT_RATE_DIVISOR, 1) : rate;
        vector_for_each (encoding, &counter->encodings) {
            struct perf_event_attr *attributes = &encoding->attributes;
            if (!attributes->sample_period && !is_helper(counter))
                set_pace(counter, attributes, own_rate, &random);
            if (counter_samples_memory(counter))
                attributes->sample_type |=
                    PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
        }
    }
    return NULL;
}

static void lay_out_group(const struct counter *first, const struct counter *end,
                          const struct encoding *leader, struct sampled_events *events)
{
    size_t start = events->count;
    for (const struct counter *counter = first; counter < end; counter++)
        vector_for_each (encoding, &counter->encodings) {
            if (!encodings_share_pmu(encoding, leader))
                continue;
            if (events->count == start && encoding != leader)
                return;
            struct extra_event event = {encoding->attributes, counter->name,
                                        .joins_previous = encoding != leader,
                                        .optional = counter->by_default};
            vector_push(events, (struct sampled_event){event, counter});
        }
}

void sampling_lay_out(const struct counters *counters, struct sampled_events *events)
{
    for (size_t first = 0, end; first < counters->count; first = end) {
        const struct counter *items = counters->items;
        for (end = first + 1; end < counters->count; end++)
            if (!items[first].group || items[end].group != items[first].group)
                break;
        for (size_t i = first; i < end; i++)
            vector_for_each (encoding, &items[i].encodings)
                lay_out_group(&items[first], &items[end], encoding, events);
    }
}

/* The older field, a set of flags, which processors before Skylake fill alone. */
static enum data_source source_of_flags(uint64_t flags)
{
    if (!(flags & PERF_MEM_LVL_HIT))
        return DATA_SOURCE_UNKNOWN;
    return flags & PERF_MEM_LVL_L1                                   ? DATA_SOURCE_L1
           : flags & PERF_MEM_LVL_LFB                                ? DATA_SOURCE_FILL_BUFFER
           : flags & PERF_MEM_LVL_L2                                 ? DATA_SOURCE_L2
           : flags & PERF_MEM_LVL_L3                                 ? DATA_SOURCE_L3
           : flags & PERF_MEM_LVL_LOC_RAM                            ? DATA_SOURCE_LOCAL_MEMORY
           : flags & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2) ? DATA_SOURCE_REMOTE_MEMORY
           : flags & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2) ? DATA_SOURCE_REMOTE_CACHE
           : flags & (PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC)            ? DATA_SOURCE_DEVICE
                                                                     : DATA_SOURCE_UNKNOWN;
}

static enum data_source source_of_level(union perf_mem_data_src bits)
{
    /* Numbers that older headers lack. */
    enum {
        LEVEL_UNCACHED = 8,
        LEVEL_CXL = 9,
        LEVEL_IO = 10
    };
    static const enum data_source sources[16] = {
        [PERF_MEM_LVLNUM_L1] = DATA_SOURCE_L1,
        [PERF_MEM_LVLNUM_L2] = DATA_SOURCE_L2,
        [PERF_MEM_LVLNUM_L3] = DATA_SOURCE_L3,
        [PERF_MEM_LVLNUM_L4] = DATA_SOURCE_OTHER_CACHE,
        [PERF_MEM_LVLNUM_ANY_CACHE] = DATA_SOURCE_OTHER_CACHE,
        [PERF_MEM_LVLNUM_LFB] = DATA_SOURCE_FILL_BUFFER,
        [PERF_MEM_LVLNUM_RAM] = DATA_SOURCE_LOCAL_MEMORY,
        [PERF_MEM_LVLNUM_PMEM] = DATA_SOURCE_DEVICE,
        [LEVEL_UNCACHED] = DATA_SOURCE_DEVICE,
        [LEVEL_CXL] = DATA_SOURCE_DEVICE,
        [LEVEL_IO] = DATA_SOURCE_DEVICE,
    };
    enum data_source source = sources[bits.mem_lvl_num];
    /* With only a miss reported, the level is where the data was not. */
    if (!source || (bits.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS)
        return source_of_flags(bits.mem_lvl);
    if (!bits.mem_remote || source == DATA_SOURCE_DEVICE)
        return source;
    return source == DATA_SOURCE_LOCAL_MEMORY ? DATA_SOURCE_REMOTE_MEMORY
                                              : DATA_SOURCE_REMOTE_CACHE;
}

bool memory_access_decode(uint64_t data_source, struct memory_access *access)
{
    union perf_mem_data_src bits = {.val = data_source};
    access->source = source_of_level(bits);
    if (bits.mem_snoop & PERF_MEM_SNOOP_HITM && access->source != DATA_SOURCE_REMOTE_CACHE)
        access->source = DATA_SOURCE_OTHER_CORE;
    access->is_store = !(bits.mem_op & PERF_MEM_OP_LOAD);
    return bits.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE);
}
