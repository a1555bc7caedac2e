#include "collect/resident/rows/division.h"

#include "base/search.h"

#include <unistd.h>

/* Bytes, counted with the pages that an older process has too, and without them. */
enum page_count {
    COUNT_ALL,
    COUNT_UNIQUE,
    COUNT_KINDS,
};

/* The part of one block that lies in one kind of page. */
struct block_claim {
    const struct heap_block *block;
    enum page_kind kind;
    bool is_sure; /* a block of its size is all but always sampled */
    double bytes[COUNT_KINDS];
};

struct block_claims VECTOR(struct block_claim);

struct page_pool {
    double bytes[COUNT_KINDS];
    double sure[COUNT_KINDS], estimated[COUNT_KINDS]; /* what blocks claim of it */
};

/* The zeroed variables after a file are an anonymous mapping, which may have merged with another.
 */
static void split_variables(const struct division_input *input, struct page_runs *runs)
{
    uint64_t page = (uint64_t)getpagesize();
    for (size_t i = 0; i < input->scanned->run_count; i++) {
        struct page_run run = input->runs[input->scanned->first_run + i];
        if (run.kind == PAGES_ANONYMOUS && input->space &&
            address_space_data(input->space, run.start)) {
            struct page_run variables = run;
            variables.kind = PAGES_VARIABLES;
            variables.end = run.start +=
                page * PARTITION_POINT(n, (run.end - run.start) / page,
                                       address_space_data(input->space, run.start + n * page));
            vector_push(runs, variables);
        }
        if (run.kind == PAGES_BREAK && input->blocks)
            run.kind = PAGES_ANONYMOUS;
        if (run.start < run.end)
            vector_push(runs, run);
    }
}

static void claim_pages(const struct heap_block *block, const struct page_runs *runs,
                        struct block_claims *claims)
{
    double chance = heap_chance(block->size, block->interval);
    uint64_t end = block->address + LESSER(block->size, UINT64_MAX - block->address);
    size_t first = PARTITION_POINT(i, runs->count, runs->items[i].end <= block->address);
    for (size_t i = first; i < runs->count && runs->items[i].start < end; i++) {
        const struct page_run *run = &runs->items[i];
        if (i == first || vector_last(claims)->kind != run->kind)
            vector_push(claims, (struct block_claim){block, run->kind, .is_sure = chance > 0.99});
        double bytes = (double)(LESSER(end, run->end) - GREATER(block->address, run->start)) *
                       run->share / chance;
        vector_last(claims)->bytes[COUNT_ALL] += bytes;
        vector_last(claims)->bytes[COUNT_UNIQUE] += run->is_repeated ? 0 : bytes;
    }
}

/* By chance the sampled blocks may stand for more than there are pages. */
static double fitted_bytes(const struct block_claim *claim, const struct page_pool *pool,
                           enum page_count count)
{
    double room = pool->bytes[count] - (claim->is_sure ? 0 : pool->sure[count]);
    double claimed = (claim->is_sure ? pool->sure : pool->estimated)[count];
    return room <= 0 ? 0 : claim->bytes[count] * (claimed > room ? room / claimed : 1);
}

static void add_bytes(struct process_division *division, enum resident_use use, const double *bytes)
{
    division->bytes[use] += (uint64_t)(GREATER(bytes[COUNT_ALL], 0) + 0.5);
    division->unique_bytes[use] += (uint64_t)(GREATER(bytes[COUNT_UNIQUE], 0) + 0.5);
}

static void charge_blocks(const struct division_input *input, const struct page_runs *runs,
                          struct page_pool *pools, struct process_division *division)
{
    AUTO(vector_free) struct block_claims claims = {0};
    vector_for_each (block, input->blocks)
        claim_pages(block, runs, &claims);
    vector_for_each (claim, &claims)
        for (enum page_count count = 0; count < COUNT_KINDS; count++)
            (claim->is_sure ? pools[claim->kind].sure : pools[claim->kind].estimated)[count] +=
                claim->bytes[count];
    vector_for_each (claim, &claims)
        for (enum page_count count = 0; count < COUNT_KINDS; count++)
            claim->bytes[count] = fitted_bytes(claim, &pools[claim->kind], count);

    AUTO(map_free) struct map sure_rows = {0}, estimated_rows = {0};
    vector_for_each (claim, &claims) {
        const struct heap_block *block = claim->block;
        if (claim->kind < PAGES_FILE) {
            add_bytes(division, block->kind == HEAP_MAPPING ? RESIDENT_MAPPINGS : RESIDENT_HEAP,
                      claim->bytes);
            for (enum page_count count = 0; count < COUNT_KINDS; count++)
                pools[claim->kind].bytes[count] -= claim->bytes[count];
        }
        thread_id thread = block->is_inherited ? input->thread : block->thread;
        struct map_entry *index = map_insert(claim->is_sure ? &sure_rows : &estimated_rows,
                                             map_key_pair(thread, block->stack));
        if (!index->value) {
            vector_push(&division->stacks,
                        (struct resident_stack){.thread = thread, .stack = block->stack});
            index->value = division->stacks.count;
        }
        struct resident_stack *row = &division->stacks.items[index->value - 1];
        row->bytes += (uint64_t)claim->bytes[COUNT_ALL];
        row->unique_bytes += (uint64_t)claim->bytes[COUNT_UNIQUE];
        row->count += !claim->is_sure;
    }
}

/* A page that a process touched after a fork is its own. */
static void charge_touches(const struct touch_log *touches, struct process_division *division)
{
    double share = touch_log_share_held(touches);
    vector_for_each (touch, &touches->held) {
        uint64_t bytes = (uint64_t)((double)touch->weight * share);
        vector_push(&division->stacks, (struct resident_stack){0, bytes, bytes, touch->thread,
                                                               touch->stack, touch->count});
    }
}

/* For pages that the scan could not read, the counters are all that there is. */
static void add_unread(const struct scanned_process *scanned, struct page_pool *pools)
{
    const struct resident_reading *reading = &scanned->reading;
    double bytes = (double)resident_reading_bytes(reading), rest = bytes;
    double unique = scanned->run_count ? 1 : 1 - (double)reading->repeated / GREATER(bytes, 1);
    if (!scanned->run_count) {
        pools[PAGES_FILE] =
            (struct page_pool){.bytes = {(double)reading->file, unique * (double)reading->file}};
        pools[PAGES_SHARED] = (struct page_pool){
            .bytes = {(double)reading->shared, unique * (double)reading->shared}};
    }
    for (enum page_kind kind = 0; kind < PAGE_KIND_COUNT; kind++)
        rest -= pools[kind].bytes[COUNT_ALL];
    pools[PAGES_VARIABLES].bytes[COUNT_ALL] += GREATER(rest, 0);
    pools[PAGES_VARIABLES].bytes[COUNT_UNIQUE] += unique * GREATER(rest, 0);
}

void division_make(const struct division_input *input, struct process_division *division)
{
    AUTO(vector_free) struct page_runs runs = {0};
    split_variables(input, &runs);
    struct page_pool pools[PAGE_KIND_COUNT] = {0};
    vector_for_each (run, &runs) {
        pools[run->kind].bytes[COUNT_ALL] += page_run_bytes(run);
        pools[run->kind].bytes[COUNT_UNIQUE] += run->is_repeated ? 0 : page_run_bytes(run);
    }
    add_unread(input->scanned, pools);
    division->has_agent = input->blocks && runs.count;
    if (division->has_agent)
        charge_blocks(input, &runs, pools, division);
    else
        charge_touches(input->touches, division);

    const enum resident_use uses[PAGE_KIND_COUNT] = {
        [PAGES_ANONYMOUS] = division->has_agent ? RESIDENT_ALLOCATOR : RESIDENT_MAPPINGS,
        [PAGES_BREAK] = RESIDENT_HEAP,
        [PAGES_STACK] = RESIDENT_STACKS,
        [PAGES_VARIABLES] = RESIDENT_OTHER,
        [PAGES_FILE] = RESIDENT_FILES,
        [PAGES_SHARED] = RESIDENT_SHARED,
        [PAGES_AGENT] = RESIDENT_AGENT,
    };
    for (enum page_kind kind = 0; kind < PAGE_KIND_COUNT; kind++)
        add_bytes(division, uses[kind], pools[kind].bytes);
}

void division_write(const struct process_division *division, struct store *store)
{
    for (enum resident_use use = 0; use < RESIDENT_USE_COUNT; use++)
        if (division->bytes[use])
            resident_part_add(store,
                              &(struct resident_part){division->time_ns, division->bytes[use],
                                                      division->unique_bytes[use],
                                                      division->process, use, division->has_agent});
    vector_for_each (stack, &division->stacks) {
        struct resident_stack row = *stack;
        row.time_ns = division->time_ns;
        if (row.bytes)
            resident_stack_add(store, &row);
    }
}
