#include "support/heap_sketch.h"

#include "base/clock.h"
#include "store/tables/memory/heap_change.h"
#include "store/tables/property.h"

void heap_sketch_free(struct heap_sketch *heap)
{
    sketch_free(&heap->sketch);
}

static uint64_t nanoseconds(double time)
{
    return (uint64_t)llround(time * MILLISECOND);
}

void heap_sketch_run(struct heap_sketch *heap, double length, uint64_t interval)
{
    heap->sketch.first_line = 1;
    heap->interval = interval;
    heap->length = length;
    struct run *run = sketch_run(&heap->sketch);
    run->wall_ns = run->cpu_ns = nanoseconds(length);
    struct store *store = heap->sketch.store;
    property_intern(store, &(struct property){run_end(store) - 1, text_intern(store, PROPERTY_HEAP),
                                              .number = interval});
}

/* Goes from one sampled block to the next, by geometric steps. */
static uint64_t count_sampled(struct heap_sketch *heap, uint64_t count, uint64_t size)
{
    double chance = heap_chance(size, heap->interval), at = 0;
    if (chance == 1)
        return count;
    for (uint64_t sampled = 0;; sampled++) {
        double uniform = 1 - random_fraction(&heap->random);
        at += floor(log(uniform) / log1p(-chance)) + 1;
        if (at > (double)count)
            return sampled;
    }
}

void heap_sketch_blocks(struct heap_sketch *heap, const char *stack, uint64_t count, uint64_t size,
                        double born, double freed)
{
    uint64_t sampled = count_sampled(heap, count, size);
    if (!sampled)
        return;
    struct heap_change birth = {nanoseconds(born), size, heap->interval, heap->sketch.thread,
                                .stack = sketch_stack(&heap->sketch, stack)};
    struct heap_change end = birth;
    birth.allocated = sampled;
    end.time_ns = nanoseconds(freed < 0 ? heap->length : freed);
    *(freed < 0 ? &end.abandoned : &end.freed) = sampled;
    if (end.freed)
        end.lifetime_bits = 64 - (uint32_t)__builtin_clzll((end.time_ns - birth.time_ns) | 1);
    heap_change_add(heap->sketch.store, &birth);
    heap_change_add(heap->sketch.store, &end);
}
