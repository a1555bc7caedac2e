#include "hold.h"

#include "channel.h"
#include "real.h"

#define LONGEST_WAIT_NS UINT64_C(500000000)

enum {
    LEAST_FALL = 1 << 20,
    FALL_SHARE = 100,
    STEEP_FALL = 8, /* times the least */
    LARGE_BITS = 8,
};

/* A free does not give a size. Large blocks are remembered, as far as they find room, and each of
 * the rest counts as their mean. Threads race for all this, which at worst costs a request. */
static struct large_block {
    _Atomic uintptr_t address;
    _Atomic int64_t weight;
} large_blocks[1 << LARGE_BITS];
static _Atomic int64_t large_bytes, other_bytes, other_count;
static _Atomic int64_t crest; /* the most that was held since the last fall */
static _Atomic bool is_falling;
static _Atomic uint64_t unanswered_until_ns;

static void wait_for_scan(uint32_t flags, uint64_t bytes)
{
    if (!area || !channel_is_own())
        return;
    struct agent_hold *hold = &area->hold;
    uint64_t open_until = hold->open_until_ns;
    if (!open_until || open_until == unanswered_until_ns || bytes < hold->least_bytes)
        return;
    uint64_t start = agent_monotonic();
    uint64_t request =
        (uint64_t)channel_pid() << 32 | flags | (bytes >> HOLD_UNIT_BITS) % HOLD_EXITS;
    for (size_t i = 0; start < open_until && i < HOLD_SLOTS; i++) {
        _Atomic uint64_t *slot = &hold->requests[i];
        if (!atomic_compare_exchange_strong(slot, &(uint64_t){0}, request))
            continue;
        /* To sleep would be a system call, which the program may have forbidden itself. */
        while (*slot == request && hold->open_until_ns &&
               agent_monotonic() - start < LONGEST_WAIT_NS)
            continue;
        if (atomic_compare_exchange_strong(slot, &request, 0))
            unanswered_until_ns = hold->open_until_ns;
        return;
    }
}

static int64_t held_bytes(void)
{
    return large_bytes + other_bytes;
}

static int64_t least_fall(int64_t from)
{
    return from / FALL_SHARE > LEAST_FALL ? from / FALL_SHARE : LEAST_FALL;
}

static struct large_block *place_of(uintptr_t address)
{
    return &large_blocks[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LARGE_BITS)];
}

void hold_note_block(uintptr_t address, uint64_t weight)
{
    struct large_block *place = place_of(address);
    if (weight >= LEAST_FALL &&
        atomic_compare_exchange_strong(&place->address, &(uintptr_t){0}, address)) {
        place->weight = (int64_t)weight;
        large_bytes += (int64_t)weight;
    } else {
        other_bytes += (int64_t)weight;
        other_count++;
    }
    if (held_bytes() > crest) {
        crest = held_bytes();
        is_falling = false;
    }
}

static int64_t forget_block(uintptr_t address)
{
    struct large_block *place = place_of(address);
    int64_t weight = place->weight, count = other_count;
    if (place->address == address) {
        place->address = 0;
        large_bytes -= weight;
        return weight;
    }
    weight = count > 0 ? other_bytes / count : 0;
    other_bytes -= weight;
    other_count -= count > 0;
    return weight;
}

/* One request at the top serves a long fall, but a large block may have been filled on the way. */
void hold_before_free(uintptr_t address)
{
    int64_t weight = forget_block(address), top = crest, now = held_bytes();
    if (top - now >= least_fall(top)) {
        if (!is_falling || weight >= STEEP_FALL * least_fall(top))
            wait_for_scan(0, (uint64_t)(top - now));
        is_falling = true;
    }
    if (is_falling)
        crest = now + least_fall(now);
}

void hold_before_unmap(size_t size)
{
    if (size >= (size_t)least_fall(held_bytes()))
        wait_for_scan(0, size);
}

/* It runs after the program's own destructors. */
__attribute__((destructor)) static void hold_before_exit(void)
{
    int64_t bytes = held_bytes();
    wait_for_scan(HOLD_EXITS, bytes > 0 ? (uint64_t)bytes : 0);
}

EXPORT void _exit(int status)
{
    hold_before_exit();
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORT int madvise(void *start, size_t size, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE)
        hold_before_unmap(size);
    return REAL(madvise)(start, size, advice);
}
