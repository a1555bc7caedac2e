#include "record/time/ticks.h"

#include "elf/symbols.h"

static void count_missing(struct ticks *ticks, const struct books *books, uint64_t time,
                          bool at_tick)
{
    uint64_t period = books->dropped_tick_ns;
    if (!period || !ticks->is_anchored || ticks->is_covered || time <= ticks->anchor ||
        ticks->anchor < books->losing_until)
        return;
    uint64_t gap = time - ticks->anchor, tolerance = period / 8;
    uint64_t missing = (gap - LESSER(gap, tolerance)) / period;
    /* A tick out of step was late, as when the host took the processor away. */
    if (at_tick && ticks->anchor_is_tick && (gap + tolerance) % period > 2 * tolerance)
        return;
    if (missing && !ticks->missing)
        ticks->missing_since = ticks->anchor + period;
    ticks->missing += (uint32_t)missing;
}

void ticks_switch(struct ticks *ticks, const struct books *books, uint64_t time, bool out)
{
    if (out)
        count_missing(ticks, books, time, false);
    ticks->anchor = time;
    ticks->is_anchored = !out && !books->paused;
    ticks->anchor_is_tick = false;
}

/* The function in which both lie, or 0. */
static location_id shared_function(const struct ticks_context *context, location_id one,
                                   location_id other)
{
    const struct location *first = location_at(context->books->store, one);
    const struct location *second = location_at(context->books->store, other);
    struct elf_module *elf =
        first->module == second->module ? modules_elf(context->modules, first->module) : NULL;
    struct elf_symbol function;
    if (!elf || !elf_function_at(elf, first->address, &function) ||
        second->address < function.range.start || second->address >= function.range.end)
        return 0;
    return stacks_function_location(context->stacks, first->module, function.range.start);
}

static stack_id shared_callers(const struct ticks_context *context, stack_id one, stack_id other)
{
    struct store *store = context->books->store;
    location_id below_one = 0, below_other = 0;
    while (one != other) {
        stack_id *later = one > other ? &one : &other;
        *(later == &one ? &below_one : &below_other) = stack_at(store, *later)->location;
        *later = stack_at(store, *later)->caller;
    }
    location_id function =
        one && below_one && below_other ? shared_function(context, below_one, below_other) : 0;
    return function ? stack_push(store, one, function) : one;
}

static void charge_missing(struct ticks *ticks, struct books *books, thread_id thread,
                           stack_id callers)
{
    struct store *store = books->store;
    if (callers)
        callers = stack_push(store, callers, location_of_marker(store, MARKER_INFERRED));
    uint64_t weight = ticks->missing * books->dropped_tick_ns;
    stack_id stack = stack_push(store, callers, location_of_marker(store, MARKER_KERNEL));
    books_charge(books, (struct sample){ticks->missing_since, weight, thread, stack, books->cpu,
                                        ticks->missing});
    ticks->charged_ns += weight;
    books->missing_ticks_ns += weight;
    ticks->missing = 0;
}

void ticks_sample(struct ticks *ticks, const struct ticks_context *context, struct sample sample,
                  bool stopped)
{
    struct books *books = context->books;
    if (!stopped && sample.weight)
        count_missing(ticks, books, sample.time_ns, true);
    if (ticks->missing)
        charge_missing(ticks, books, sample.thread,
                       shared_callers(context, ticks->last_stack, sample.stack));
    ticks->is_covered = stopped || !sample.weight;
    ticks->anchor = sample.time_ns;
    ticks->is_anchored = books->sees_switches;
    ticks->anchor_is_tick = true;
    ticks->last_stack = sample.stack;
    ticks->charged_ns += sample.weight;
    books_charge(books, sample);
}

void ticks_forget(struct ticks *ticks)
{
    ticks->is_anchored = false;
    ticks->last_stack = 0;
}

void ticks_close(struct ticks *ticks, struct books *books, thread_id thread)
{
    if (ticks->missing)
        charge_missing(ticks, books, thread, 0);
}
