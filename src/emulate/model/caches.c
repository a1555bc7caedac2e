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
    LARGEST_BLOCK = 1 << 20,
    FEWEST_REWINDS = 2,
    FARTHEST_REORDERED = 8, /* strides */
};

enum {
    PAGE_BYTES = 4096,
    TLB_REACH = 2048 * PAGE_BYTES,
    WALK_CYCLES = 30, /* through page tables that are in level 1 */
    /* Data evicts page tables, so the 8 bytes for each page count four times. */
    BYTES_FOR_A_TABLE_BYTE = PAGE_BYTES / 32,
    MISSES_IN_FLIGHT = 12,
    ALIASED_IN_FLIGHT = 4,
    WALKS_IN_FLIGHT = 2,
    LONGEST_ROUND = 128, /* accesses */
    TRACES_BETWEEN_QUESTIONS = 8,
};

/* Cycles beyond those of level 1, for a line from level 2 and from level 3. */
static const float near_latencies[] = {10, 45}, near_transfers[] = {2, 4};
/* Other cores and guests take some of the last level, and some of the memory's speed. */
static const timings last_level_share = {1, 1, 1, 0.3f}, slowness = {0, 0, 1, 1.7f};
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

struct line_cost {
    timings latency, transfer;
};

/* The mean cost of a line out of so many bytes, of which each level holds as much as it can. A line
 * is at most `levels` beyond the first. */
static struct line_cost mean_cost(const struct caches *caches, float bytes, unsigned levels)
{
    const float latencies[] = {0, near_latencies[0], near_latencies[1],
                               caches->speed.memory_latency},
                transfers[] = {0, near_transfers[0], near_transfers[1],
                               caches->speed.memory_transfer};
    struct line_cost cost = {0};
    for (unsigned level = 0; level < LESSER(levels, CACHE_LEVELS) && bytes > 0; level++) {
        uint64_t size = caches->bytes[level] ? caches->bytes[level] : usual_bytes[level];
        timings held = level < CACHE_LEVELS - 1
                           ? timings_of((float)size)
                           : last_level_share * (float)LESSER(size / 2, MOST_CACHED_FOR_A_CORE);
        timings missing = timings_later(1 - held / bytes, timings_of(0));
        cost.latency += missing * (latencies[level + 1] - latencies[level]);
        cost.transfer += missing * (transfers[level + 1] - transfers[level]);
    }
    return cost;
}

static timings walk_cost(const struct caches *caches, const struct placement *place)
{
    /* Pages that come round in a fixed order are each evicted just before their turn. */
    float crowding = place->paged_bytes / TLB_REACH, missing = place->fresh_share > 0
                                                                   ? fminf(2 * crowding - 1.5f, 1)
                                                                   : 1 - 1 / fmaxf(crowding, 1);
    if (missing <= 0)
        return timings_of(0);
    return missing *
           (WALK_CYCLES +
            mean_cost(caches, place->paged_bytes / BYTES_FOR_A_TABLE_BYTE, CACHE_LEVELS).latency);
}

struct miss_cost caches_cost(const struct caches *caches, const struct placement *place)
{
    unsigned levels = place->is_recent || place->lingers ? 1 : CACHE_LEVELS;
    struct line_cost line = mean_cost(caches, place->bytes, levels);
    if (place->fresh_share > 0) {
        struct line_cost fresh = mean_cost(caches, place->whole_bytes, levels);
        line.latency += place->fresh_share * (fresh.latency - line.latency);
        line.transfer += place->fresh_share * (fresh.transfer - line.transfer);
    }
    if (place->is_aliased && !place->is_stream)
        line.transfer = timings_later(line.transfer,
                                      mean_cost(caches, place->bytes, LESSER(levels, 2)).latency /
                                          ALIASED_IN_FLIGHT);
    struct miss_cost cost = {.transfer = line.transfer * (place->is_written ? 1.4f : 1)};
    if (!place->is_stream) {
        timings walk = levels == 1 ? timings_of(0) : walk_cost(caches, place);
        cost.latency = line.latency + walk;
        cost.transfer = timings_later(
            cost.transfer, timings_later(cost.latency / MISSES_IN_FLIGHT, walk / WALKS_IN_FLIGHT));
    }
    /* The block that a stream lingers in may fit level 1. */
    cost.transfer[TIMING_USUAL] *= !place->lingers;
    return (struct miss_cost){cost.latency * slowness, cost.transfer * slowness};
}

static enum access_pattern follow(struct access_history *history, uint32_t trace, uint64_t address)
{
    int64_t step = (int64_t)(address - history->address);
    bool is_first = history->trace != trace, is_steady = step == history->step;
    history->trace = trace;
    history->address = address;
    if (is_first &&
        history->stays > 3 * (history->short_steps + history->long_steps - history->stays))
        return PATTERN_NONE; /* it was there just before the sample too */
    enum access_pattern far = history_is_strided(history) ? PATTERN_STRIDED : PATTERN_SCATTERED;
    if (is_first)
        return history->short_steps >= 3 * history->long_steps ? PATTERN_STREAM : far;
    history->step = step;
    bool is_short = llabs(step) <= (is_steady ? LONGEST_PREFETCHED_STEP : SHORT_STEP);
    (*(is_short ? &history->short_steps : &history->long_steps))++;
    if (is_steady && !is_short) {
        history->steady_steps++;
        history->stride = step;
    }
    history->stays += !step;
    history->advanced += is_short ? step : 0;
    if (!is_short && (step < 0) != (history->advanced < 0) && llabs(step) <= LARGEST_BLOCK) {
        history->rewound += step;
        history->rewinds++;
    }
    return is_short ? PATTERN_STREAM : is_steady ? PATTERN_STRIDED : far;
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
            history->shared_stride = stride ? stride : history->shared_stride;
            if (history->shared_stride)
                pattern = PATTERN_STRIDED;
            else if (follows_pointer(trace, access))
                pattern = PATTERN_SCATTERED;
        } else {
            history->shared_stride = 0;
        }
        access->pattern = pattern > PATTERN_STREAM && continues_stream(trace, access->line)
                              ? PATTERN_STREAM
                              : pattern;
        history->bytes = history->spacing = 0;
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

static uint64_t competing_bytes(const struct streams *streams, const struct access_history *history,
                                uint64_t rival_bytes)
{
    uint64_t bytes = footprint_bytes(&history->footprint),
             behind = distance_to_leader(streams, history);
    /* A stream that goes back nearly as far as it goes on sweeps one block many times. */
    if (history->rewinds >= FEWEST_REWINDS && 5 * history->rewinds >= 4 * history->long_steps &&
        history->short_steps > 4 * history->long_steps &&
        4 * llabs(history->rewound) >= 3 * llabs(history->advanced))
        behind = LESSER(behind, (uint64_t)llabs(history->rewound) / history->rewinds);
    if (behind < bytes / 16)
        return behind * GREATER(streams->count, 1);
    /* Arrays evict each other. */
    return bytes > rival_bytes / 16 ? GREATER(bytes, rival_bytes) : bytes;
}

/* The step of one instruction, shared among the copies that unrolling has made of it. */
static uint64_t find_spacing(const struct trace *trace, const struct traced_access *first,
                             int64_t step)
{
    const struct traced_access *end = trace->accesses.items + trace->accesses.count;
    const struct traced_step *steps = trace->steps.items;
    uint64_t copies = 1, length = (uint64_t)llabs(step);
    for (const struct traced_access *at = first + 1;
         at < end && at < first + LONGEST_ROUND &&
         steps[at->step].decoded != steps[first->step].decoded;
         at++)
        copies += at->pattern && distance_between(at, first) < length;
    return length / copies;
}

static void note_offset(struct access_history *history, uint64_t address)
{
    uint64_t step = (uint64_t)llabs(history_step(history)), offset = address % step;
    if (history->address % step != offset)
        return; /* it has moved on to other data even within the trace */
    if (step == history->offset_step)
        (*(offset == history->offset ? &history->same_offsets : &history->new_offsets))++;
    history->offset = offset;
    history->offset_step = step;
}

/* The bytes of all the arrays that the trace goes through in no order that is prefetched. */
static uint64_t count_unordered(const struct trace *trace)
{
    const struct footprint *arrays[MOST_STREAMS];
    size_t count = 0;
    uint64_t bytes = 0;
    vector_for_each (snapshot, &trace->snapshots) {
        const struct access_history *history = snapshot->decoded->accesses;
        bool is_new = history && history->trace == trace->number && count < MOST_STREAMS &&
                      history->long_steps > history->short_steps;
        for (size_t i = 0; is_new && i < count; i++)
            is_new = history->footprint.low > arrays[i]->high ||
                     history->footprint.high < arrays[i]->low;
        if (is_new)
            bytes += footprint_bytes(arrays[count++] = &history->footprint);
    }
    return bytes;
}

/* A walk down a column meets few lines, and meets them again for the next columns. But a stride
 * with a large power of two in it puts them all in a few sets of each cache. */
static void place_strided(struct placement *place, const struct access_history *history,
                          unsigned size)
{
    uint64_t stride = history->spacing;
    if (stride <= SHORT_STEP)
        return;
    float room = (float)GREATER(LESSER(stride & -stride, PAGE_BYTES), LINE_SIZE);
    place->is_aliased = room >= PAGE_BYTES / 2.0f;
    place->whole_bytes = place->bytes;
    place->bytes *= room / (float)stride;
    place->paged_bytes *= fminf(PAGE_BYTES / (float)stride, 1);
    place->fresh_share = (float)size / LINE_SIZE;
}

void caches_place(struct caches *caches, struct trace *trace, struct footprint *function,
                  uint32_t pid)
{
    find_patterns(caches, trace, function);
    struct streams streams = find_streams(trace);
    uint64_t function_bytes = footprint_bytes(function), unordered_bytes = count_unordered(trace);
    vector_reserve(&caches->placements, trace->lines.count);
    vector_for_each (access, &trace->accesses) {
        if (!access->pattern)
            continue;
        struct access_history *history = trace->steps.items[access->step].decoded->accesses;
        struct traced_line *line = &trace->lines.items[access->line];
        bool is_stream = access->pattern == PATTERN_STREAM;
        if (!history->bytes) {
            history->bytes =
                competing_bytes(&streams, history, is_stream ? function_bytes : unordered_bytes);

            if (!is_stream && history->bytes > TLB_REACH && caches->has_huge_page &&
                history->questions++ % TRACES_BETWEEN_QUESTIONS == 0)
                history->has_huge_pages = caches->has_huge_page(pid, line->address);
        }
        uint64_t key = hash_mix(pid, line->address);
        uint64_t *remembered = &caches->remembered[key % REMEMBERED_LINES];
        struct placement *place = &caches->placements.items[access->line];
        *place = (struct placement){
            .bytes = (float)history->bytes,
            .paged_bytes = history->has_huge_pages ? 0 : (float)history->bytes,
            .is_stream = is_stream,
            .is_written = line->written,
            .is_recent = *remembered == key,
            .lingers = is_stream && history->lingering > 1,
        };
        *remembered = key;
        if (access->pattern <= PATTERN_STRIDED && !history->spacing && history_step(history)) {
            history->spacing = find_spacing(trace, access, history_step(history));
            note_offset(history, access->at.address);
        }
        if (access->pattern <= PATTERN_STRIDED)
            place_strided(place, history, access->at.size);
        struct miss_cost cost = caches_cost(caches, place);
        access->latency = cost.latency[TIMING_USUAL];
        access->transfer = cost.transfer[TIMING_USUAL];
        line->is_fetched = cost.transfer[TIMING_SLOW] > 0;
        if (!line->is_fetched)
            access->pattern = PATTERN_NONE;
    }
}

void caches_free(struct caches *caches)
{
    map_free(&caches->granules);
    vector_free(&caches->placements);
}
