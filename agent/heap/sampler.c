#include "sampler.h"

#include "capture.h"
#include "hold.h"

#include <string.h>

enum {
    /* Large blocks are classed by their size and by where they are asked for. */
    CLASSES = SMALL_CLASSES + 28,

    /* A class starts at the least interval, which doubles for each STEADY_DOUBLING samples beyond
     * one in each period, up to USUAL_DOUBLINGS times. Only a flood widens it further. */
    STEADY_PERIOD_NS = 4000000,
    STEADY_DOUBLING = 512,
    USUAL_DOUBLINGS = 7,
    FLOOD_PERIOD_NS = 200000,
    FLOOD_DOUBLING = 512,
    MOST_DOUBLINGS = 28,
    /* Copying so much stack counts as one more sample. */
    STACK_OF_A_SAMPLE = 8192,

    /* The rest of the area is kept for frees. */
    MOST_BACKLOG = BACKLOG_FULL - 2,
    /* At an interval that the user chose, a thread waits for a recorder that was seen so lately. */
    PATIENCE_MS = 3000,
};

static struct size_class {
    capture_budget steady, flood;
} classes[CLASSES];

PER_THREAD uint64_t bytes_to_sample[SMALL_CLASSES];
/* What each of those was drawn for; 0 before the first draw. */
static PER_THREAD uint64_t drawn_interval[SMALL_CLASSES];
static PER_THREAD uint64_t random_state;

static uint64_t least_interval;
static bool adapts;

/* SplitMix64. */
static uint64_t next_random(void)
{
    if (!random_state)
        random_state = agent_monotonic() ^ (uint64_t)channel_tid() << 40;
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* -ln(u) * interval, rounded up, where u is `random` / 2^64 and not 0. It is worked out in whole
 * numbers, because a program may trap on inexact results. */
static uint64_t bytes_until_sample(uint64_t random, uint64_t interval)
{
    enum {
        FRACTION_BITS = 30
    };
    const uint64_t ln_2 = 2977044472; /* in units of 2^-32 */
    if (interval == 1)
        return 1;
    int zeros = __builtin_clzll(random);
    uint64_t mantissa = random << zeros >> 32, minus_log2 = (uint64_t)(zeros + 1) << FRACTION_BITS;
    /* Each squaring of a number from 1 to 2 gives one more bit of its logarithm. */
    for (int bit = FRACTION_BITS - 1; bit >= 0; bit--) {
        uint64_t square = mantissa * mantissa, carry = square >> 63;
        mantissa = square >> (31 + carry);
        minus_log2 -= carry << bit;
    }
    __extension__ unsigned __int128 bytes = (unsigned __int128)minus_log2 * ln_2 * interval;
    return (uint64_t)(bytes >> (FRACTION_BITS + 32)) + 1;
}

/* -ln(u) is at least 1 - u, which settles most cases without the logarithm. */
static bool is_sampled(size_t size, uint64_t interval)
{
    uint64_t random = next_random() | 1;
    __extension__ uint64_t at_least = (uint64_t)((unsigned __int128)-random * interval >> 64);
    return size >= at_least && size >= bytes_until_sample(random, interval);
}

static uint64_t steady_doublings(const struct size_class *class, uint64_t now)
{
    return capture_doublings(&class->steady, now, (uint64_t)STEADY_DOUBLING * STEADY_PERIOD_NS);
}

static uint64_t interval_of(const struct size_class *class)
{
    if (!adapts)
        return least_interval;
    uint64_t now = agent_monotonic(), doublings = steady_doublings(class, now);
    doublings = doublings < USUAL_DOUBLINGS ? doublings : USUAL_DOUBLINGS;
    doublings += capture_doublings(&class->flood, now, (uint64_t)FLOOD_DOUBLING * FLOOD_PERIOD_NS);
    unsigned backlog = channel_backlog();
    doublings = doublings > backlog ? doublings : backlog;
    return least_interval << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
}

static void charge(struct size_class *class, size_t stack_size)
{
    uint64_t now = agent_monotonic(), samples = 1 + stack_size / STACK_OF_A_SAMPLE;
    if (steady_doublings(class, now) < USUAL_DOUBLINGS)
        capture_spend(&class->steady, now, samples * STEADY_PERIOD_NS);
    else
        capture_spend(&class->flood, now, samples * FLOOD_PERIOD_NS);
}

/* A child must not repeat its parent's draws. */
static void after_fork_in_child(void)
{
    random_state = 0;
    memset(bytes_to_sample, 0, sizeof bytes_to_sample);
    memset(drawn_interval, 0, sizeof drawn_interval);
}

bool sampler_start(void)
{
    least_interval = area->heap.interval;
    adapts = area->heap.adapts;
    return least_interval && addresses_prepare(least_interval) &&
           __register_atfork(NULL, NULL, after_fork_in_child, NULL) == 0;
}

static bool is_heard(void)
{
    return area->heap.interval && channel_is_own();
}

bool sampler_is_on(void)
{
    return is_heard() && !area->paused;
}

/* It spins, since a sandbox may forbid any way to sleep. */
static void wait_for_recorder(void)
{
    while (!adapts && channel_backlog() && area->heap.interval &&
           (int64_t)(agent_monotonic() - area->heartbeat_ns) < PATIENCE_MS * INT64_C(1000000))
        continue;
}

size_t heap_send_allocation(struct agent_heap_event event)
{
    wait_for_recorder();
    if (channel_backlog() < MOST_BACKLOG)
        return capture_stack(RECORD_HEAP_ALLOCATED, &event, sizeof event, CAPTURE_WHOLE);
    area->lost_records[RECORD_HEAP_ALLOCATED]++;
    return 0;
}

void heap_send(enum agent_record_type type, struct agent_heap_event event)
{
    if (!is_heard())
        return;
    wait_for_recorder();
    struct agent_record *record = channel_reserve(type, sizeof event);
    if (record) {
        *(struct agent_heap_event *)(record + 1) = event;
        record->time = agent_monotonic();
        channel_commit();
    } else if (type == RECORD_HEAP_RELEASED) {
        uint64_t address = event.size ? 0 : event.address;
        area->heap.lost_frees[agent_lost_free_index(channel_pid(), address)] = agent_monotonic();
    }
}

static void sample(struct size_class *class, struct agent_heap_event event)
{
    if (!sampler_is_on())
        return;
    if (!addresses_add(event.address)) {
        area->lost_records[RECORD_HEAP_ALLOCATED]++;
        return;
    }
    size_t stack_size = heap_send_allocation(event);
    if (stack_size)
        hold_note_block(event.address, event.size > event.interval ? event.size : event.interval);
    else
        addresses_take(event.address);
    if (adapts)
        charge(class, stack_size);
}

static void draw_again(size_t index)
{
    const uint64_t while_off = 1 << 20;
    drawn_interval[index] = is_heard() ? interval_of(&classes[index]) : while_off;
    bytes_to_sample[index] = bytes_until_sample(next_random() | 1, drawn_interval[index]);
}

static struct size_class *large_class(size_t size, uintptr_t caller)
{
    /* The depth of the stack tells apart the callers of a wrapper such as operator new. */
    uint64_t site = caller + (uintptr_t)__builtin_frame_address(0) + (unsigned)__builtin_clzl(size);
    return &classes[SMALL_CLASSES +
                    (site * UINT64_C(0x9e3779b97f4a7c15) >> 32) % (CLASSES - SMALL_CLASSES)];
}

void heap_note_block(const void *block, size_t size, enum agent_heap_action action,
                     uintptr_t caller)
{
    struct agent_heap_event event = {(uintptr_t)block, size, .action = action};
    if (size >= LARGE_BLOCK) {
        struct size_class *class = large_class(size, caller);
        event.interval = interval_of(class);
        if (is_sampled(size, event.interval))
            sample(class, event);
        return;
    }
    size_t index = small_class(size | 1);
    if (!drawn_interval[index])
        draw_again(index);
    if (sampler_skips(size))
        return;
    event.interval = drawn_interval[index];
    sample(&classes[index], event);
    draw_again(index);
}

bool heap_note_free(const void *block, enum agent_heap_action action)
{
    if (!block || !addresses_take((uintptr_t)block))
        return false;
    hold_before_free((uintptr_t)block);
    heap_send(RECORD_HEAP_RELEASED, (struct agent_heap_event){(uintptr_t)block, .action = action});
    return true;
}

void heap_note_kept(const void *block)
{
    if (addresses_add((uintptr_t)block))
        heap_send(RECORD_HEAP_RELEASED,
                  (struct agent_heap_event){(uintptr_t)block, .action = ACTION_FAILED});
}
