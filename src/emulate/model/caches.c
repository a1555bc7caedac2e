#include "emulate/model/caches.h"

#include "base/system/file.h"

#include <math.h>

enum {
    SHORT_STEP = 256,
    LONGEST_PREFETCHED_STEP = 1024,
    MOST_STREAMS = 32,
    RECENT_ACCESSES = 24,
    RECENT_INSTRUCTIONS = 24,
    FEWEST_STRIDES = 8,
    FARTHEST_REORDERED = 8, /* strides */
};

/* Cycles beyond those of level 1, for a line from level 2, from level 3 and from memory. */
static const float latencies[CACHE_LEVELS] = {10, 50, 300}, transfers[CACHE_LEVELS] = {1.5f, 5, 12};
static const uint64_t usual_bytes[CACHE_LEVELS] = {32 << 10, 1 << 20, 16 << 20};

#define CACHE_FOLDER "/sys/devices/system/cpu/cpu0/cache/index%u/"

void caches_read_sizes(uint64_t bytes[CACHE_LEVELS])
{
    for (unsigned index = 0;; index++) {
        AUTO_FREE char *type = file_read_text(CACHE_FOLDER "type", index);
        AUTO_FREE char *level = file_read_text(CACHE_FOLDER "level", index);
        AUTO_FREE char *size = file_read_text(CACHE_FOLDER "size", index);
        if (!type || !level || !size)
            return;
        unsigned long place = strtoul(level, NULL, 10) - 1;
        if (place < CACHE_LEVELS && strcmp(type, "Instruction") != 0)
            bytes[place] = strtoull(size, NULL, 10) << 10;
    }
}

static uint64_t capacity(const struct caches *caches, unsigned level)
{
    uint64_t bytes = caches->bytes[level] ? caches->bytes[level] : usual_bytes[level];
    /* Other cores use the last level too. */
    return level == CACHE_LEVELS - 1 ? LESSER(bytes / 2, MOST_CACHED_FOR_A_CORE) : bytes;
}

/* The mean cost of a line out of so many bytes, of which each level holds as much as it can. */
static float mean_cost(const struct caches *caches, uint64_t bytes, const float *costs,
                       unsigned levels)
{
    float cost = 0, nearer = 0;
    for (unsigned level = 0; level < levels; level++) {
        uint64_t held = LESSER(capacity(caches, level), bytes);
        cost += (costs[level] - nearer) * (float)(bytes - held) / (float)bytes;
        nearer = costs[level];
    }
    return cost;
}

static enum access_pattern follow(struct access_history *history, uint32_t trace, uint64_t address)
{
    int64_t step = (int64_t)(address - history->address);
    bool is_first = history->trace != trace, is_steady = step == history->step;
    history->trace = trace;
    history->address = address;
    if (is_first)
        return history->short_steps >= 3 * history->long_steps ? PATTERN_STREAM : PATTERN_SCATTERED;
    history->step = step;
    bool is_short = llabs(step) <= (is_steady ? LONGEST_PREFETCHED_STEP : SHORT_STEP);
    (*(is_short ? &history->short_steps : &history->long_steps))++;
    return is_short ? PATTERN_STREAM : is_steady ? PATTERN_STRIDED : PATTERN_SCATTERED;
}

/* Lines are numbered as they are first met, so those of interleaved streams lie close by. */
static bool continues_stream(const struct trace *trace, uint32_t line)
{
    const struct traced_line *lines = trace->lines.items;
    unsigned neighbours = 0;
    for (uint32_t i = line - LESSER(line, 12); i < line; i++)
        neighbours += lines[i].address - lines[line].address + 2 * SHORT_STEP <= 4 * SHORT_STEP;
    return neighbours >= 3;
}

/* 0 for an access of the stack. */
static uint64_t distance_between(const struct traced_access *earlier,
                                 const struct traced_access *access)
{
    uint64_t apart = access->at.address - earlier->at.address;
    return earlier->on_stack ? 0 : LESSER(apart, -apart);
}

/* How many of the stride's first multiples are the distance to one of the earlier accesses. */
static int count_multiples(const struct traced_access *first, const struct traced_access *access,
                           uint64_t stride)
{
    uint64_t found = 0;
    for (const struct traced_access *at = first; at < access; at++) {
        uint64_t apart = distance_between(at, access);
        if (apart && apart % stride == 0 && apart / stride <= RECENT_ACCESSES)
            found |= UINT64_C(1) << apart / stride;
    }
    return __builtin_popcountll(found);
}

/* A loop may be unrolled so far that a trace ends within one round. Its stride then shows only
 * from one instruction to the next, and not quite in order: the nearest access so far may be
 * several strides away. Returns 0 where there is none. */
static int64_t stride_across_instructions(const struct trace *trace,
                                          const struct traced_access *access)
{
    const struct traced_access *first =
        access - LESSER((size_t)(access - trace->accesses.items), RECENT_ACCESSES);
    uint64_t nearest = UINT64_MAX, stride = 0;
    for (const struct traced_access *at = first; at < access; at++) {
        uint64_t apart = distance_between(at, access);
        nearest = apart ? LESSER(nearest, apart) : nearest;
    }
    if (nearest > INT32_MAX)
        return 0;
    int most = FEWEST_STRIDES - 1;
    for (uint64_t parts = 1;
         parts <= FARTHEST_REORDERED && nearest / parts > LONGEST_PREFETCHED_STEP; parts++) {
        int count = nearest % parts ? 0 : count_multiples(first, access, nearest / parts);
        if (count > most) {
            most = count;
            stride = nearest / parts;
        }
    }
    return (int64_t)stride;
}

/* Whether its address is a pointer that was just loaded, as the first access to another line. */
static bool follows_pointer(const struct trace *trace, const struct traced_access *access)
{
    uint64_t base = trace->steps.items[access->step].decoded->operation->address_reads;
    if (__builtin_popcountll(base) != 1)
        return false;
    for (uint32_t back = 1; back <= LESSER(access->step, RECENT_INSTRUCTIONS); back++) {
        const struct traced_step *step = &trace->steps.items[access->step - back];
        if (step->decoded->operation->writes & base)
            return step->access_count && trace->accesses.items[step->first_access].pattern;
    }
    return false;
}

static void find_patterns(struct caches *caches, struct trace *trace, struct footprint *function)
{
    uint32_t met = 0;
    vector_for_each (access, &trace->accesses) {
        if (access->on_stack)
            continue;
        const struct traced_step *step = &trace->steps.items[access->step];
        if (!step->decoded->accesses)
            step->decoded->accesses = xcalloc(1, sizeof *step->decoded->accesses);
        struct access_history *history = step->decoded->accesses;
        enum access_pattern pattern = follow(history, trace->number, access->at.address);
        if (access->line < met)
            continue;
        met++;
        if (!history_has_steps(history)) {
            int64_t stride = stride_across_instructions(trace, access);
            history->step = stride ? stride : history->step;
            if (history->step)
                pattern = PATTERN_STRIDED;
            else if (follows_pointer(trace, access))
                pattern = PATTERN_SCATTERED;
        }
        access->pattern = pattern != PATTERN_STREAM && continues_stream(trace, access->line)
                              ? PATTERN_STREAM
                              : pattern;
        history->bytes = 0;
        footprint_add(&history->footprint, &caches->granules, trace->number, access->at.address);
        if (step->is_owned)
            footprint_add(function, &caches->granules, trace->number, access->at.address);
    }
}

struct streams {
    const struct access_history *all[MOST_STREAMS];
    size_t count;
};

static struct streams find_streams(const struct trace *trace)
{
    struct streams streams = {0};
    vector_for_each (snapshot, &trace->snapshots) {
        const struct access_history *history = snapshot->decoded->accesses;
        /* Its step is from lane to lane. The copies of an unrolled one would pass for leaders. */
        if (snapshot->decoded->operation->is_gather || snapshot->decoded->operation->is_scatter)
            continue;
        if (history && history->trace == trace->number && history->step &&
            llabs(history->step) <= SHORT_STEP && streams.count < MOST_STREAMS)
            streams.all[streams.count++] = history;
    }
    return streams;
}

/* As the rows of a stencil do: another stream has brought the same lines a little earlier. */
static uint64_t distance_to_leader(const struct streams *streams,
                                   const struct access_history *history)
{
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < streams->count; i++) {
        uint64_t ahead = streams->all[i]->address - history->address;
        ahead = history->step < 0 ? -ahead : ahead;
        if (streams->all[i]->step == history->step && ahead > 4 * SHORT_STEP)
            least = LESSER(least, ahead);
    }
    return least;
}

void caches_place(struct caches *caches, struct trace *trace, struct footprint *function,
                  uint64_t space)
{
    find_patterns(caches, trace, function);
    struct streams streams = find_streams(trace);
    uint64_t function_bytes = footprint_bytes(function);
    vector_for_each (access, &trace->accesses) {
        if (!access->pattern)
            continue;
        struct access_history *history = trace->steps.items[access->step].decoded->accesses;
        struct traced_line *line = &trace->lines.items[access->line];
        if (!history->bytes) {
            history->bytes = footprint_bytes(&history->footprint);
            uint64_t behind = distance_to_leader(&streams, history);
            if (behind < history->bytes / 16)
                history->bytes = behind * streams.count;
            else if (access->pattern == PATTERN_STREAM && history->bytes > function_bytes / 16)
                history->bytes =
                    GREATER(history->bytes, function_bytes); /* they evict each other */
        }
        uint64_t key = hash_mix(space, line->address);
        uint64_t *remembered = &caches->remembered[key % REMEMBERED_LINES];
        bool lingers = access->pattern == PATTERN_STREAM && history->lingering > 1;
        unsigned levels = *remembered == key || lingers ? 1 : CACHE_LEVELS;
        *remembered = key;
        access->transfer = mean_cost(caches, history->bytes, transfers, levels);
        if (access->pattern != PATTERN_STREAM)
            access->latency = mean_cost(caches, history->bytes, latencies, levels);
        if (line->written)
            access->transfer *= 1.5f;
        line->is_fetched = access->transfer > 0;
        if (!line->is_fetched)
            access->pattern = PATTERN_NONE;
    }
}
