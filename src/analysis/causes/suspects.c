#include "analysis/causes/suspects.h"

#include "base/text/lines.h"

#include <math.h>

struct stack_cost {
    double cpu_ns, effect_ns;
    uint64_t samples;
    uint32_t suspect; /* counted from 1 */
    bool is_in_kernel;
};

/* Where a stack leaves the program's own code. */
struct blame {
    location_id location;
    function_id function, callee;
};

uint64_t heaviest_key(const struct map *weights)
{
    struct map_entry best = {0};
    map_for_each (entry, weights)
        if (entry->value > best.value || (entry->value == best.value && entry->key < best.key))
            best = *entry;
    return best.key;
}

site_id location_program_site(const struct store *store, location_id location)
{
    site_id innermost = location_at(store, location)->site;
    for (site_id id = innermost; id; id = site_at(store, id)->inlined_at)
        if (site_is_programs(store, site_at(store, id)))
            return id;
    return innermost;
}

/* The outermost of the program's functions at a location, or 0. */
static function_id program_function_at(const struct store *store, location_id location)
{
    function_id function = 0;
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at)
        if (site_is_programs(store, site_at(store, id)))
            function = site_at(store, id)->function;
    return function;
}

static struct blame blame_of(const struct store *store, stack_id leaf)
{
    struct blame blame = {0}, fallback = {0};
    for (stack_id stack = leaf; stack; stack = stack_at(store, stack)->caller) {
        blame.location = stack_at(store, stack)->location;
        if ((blame.function = program_function_at(store, blame.location)))
            return blame;
        function_id outer = location_outer_function(store, blame.location);
        /* Every thread of the kernel's own, such as io_uring's, starts in ret_from_fork. */
        if (function_is_stack_mark(store, outer) ||
            (fallback.function && text_starts_with(function_name(store, outer), "ret_from_fork")))
            continue;
        if (!fallback.function || function_is_kernel(store, fallback.function))
            fallback = (struct blame){blame.location, outer, 0};
        if (!function_is_kernel(store, outer) && !function_is_marker(store, outer, MARKER_KERNEL) &&
            !text_ends_with(function_name(store, outer), "@plt"))
            blame.callee = outer;
    }
    return fallback;
}

static struct suspect *suspect_of(struct inquiry *inquiry, function_id function, loop_id loop)
{
    struct map_entry *entry = map_insert(&inquiry->suspect_of_key, map_key_pair(function, loop));
    if (!entry->value) {
        vector_push(&inquiry->suspects, (struct suspect){.function = function, .loop = loop});
        entry->value = inquiry->suspects.count;
    }
    return &inquiry->suspects.items[entry->value - 1];
}

static struct suspect *suspect_of_stack(struct inquiry *inquiry, stack_id stack)
{
    uint32_t *index = &inquiry->costs[stack].suspect;
    if (!*index) {
        struct blame blame = blame_of(inquiry->store, stack);
        bool is_divided = map_find(&inquiry->divided, blame.function);
        const struct suspect *suspect = suspect_of(
            inquiry, blame.function, is_divided ? loop_at(inquiry->code, blame.location) : 0);
        *index = (uint32_t)(suspect - inquiry->suspects.items) + 1;
    }
    return &inquiry->suspects.items[*index - 1];
}

static function_id leaf_function(const struct store *store, stack_id stack)
{
    return location_outer_function(store, stack_at(store, stack)->location);
}

static bool is_in_kernel(const struct store *store, stack_id stack)
{
    function_id function = leaf_function(store, stack);
    return function_is_kernel(store, function) ||
           function_is_marker(store, function, MARKER_KERNEL);
}

static bool handles_fault(const struct store *store, stack_id stack)
{
    for (; stack && is_in_kernel(store, stack); stack = stack_at(store, stack)->caller) {
        const char *name = function_name(store, leaf_function(store, stack));
        if (strstr(name, "page_fault") || strstr(name, "mm_fault"))
            return true;
    }
    return false;
}

static function_id last_user_function(const struct store *store, stack_id stack)
{
    while (stack && is_in_kernel(store, stack))
        stack = stack_at(store, stack)->caller;
    return leaf_function(store, stack);
}

static void add_stack(struct inquiry *inquiry, stack_id stack)
{
    const struct store *store = inquiry->store;
    struct stack_cost *cost = &inquiry->costs[stack];
    struct suspect *suspect = suspect_of_stack(inquiry, stack);
    struct blame blame = blame_of(store, stack);
    suspect->cpu_ns += cost->cpu_ns;
    suspect->cpu_effect_ns += cost->effect_ns;
    suspect->samples += cost->samples;
    bool is_inferred = function_is_marker(store, leaf_function(store, stack), MARKER_KERNEL);
    map_insert(&suspect->locations, blame.location)->value += (uint64_t)cost->cpu_ns;
    if (blame.callee)
        map_insert(&suspect->callees, blame.callee)->value += (uint64_t)cost->cpu_ns;
    cost->is_in_kernel = is_in_kernel(store, stack);
    if (!cost->is_in_kernel)
        return;
    suspect->kernel_ns += cost->cpu_ns;
    suspect->kernel_is_inferred |= is_inferred;
    if (handles_fault(store, stack)) {
        suspect->fault_ns += cost->cpu_ns;
    } else if (blame.callee) {
        map_insert(&suspect->kernel_callees, blame.callee)->value += (uint64_t)cost->cpu_ns;
        function_id wrapper = last_user_function(store, stack);
        if (!function_is_stack_mark(store, wrapper))
            map_insert(&suspect->wrappers, wrapper)->value += (uint64_t)cost->cpu_ns;
    }
}

enum cause cause_of_wait(const struct wait_group *wait)
{
    static const enum cause causes[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = CAUSE_UNKNOWN,      [WAIT_UNKNOWN] = CAUSE_UNKNOWN,
        [WAIT_RUNNABLE] = CAUSE_RUNNABLE, [WAIT_LOCK] = CAUSE_LOCKS,
        [WAIT_CONDITION] = CAUSE_LOCKS,   [WAIT_SLEEP] = CAUSE_SLEEP,
        [WAIT_FILE] = CAUSE_IO,           [WAIT_PIPE] = CAUSE_IO,
        [WAIT_SOCKET] = CAUSE_IO,         [WAIT_CHILD] = CAUSE_SLEEP,
        [WAIT_PAGE_FAULT] = CAUSE_IO,     [WAIT_POLL] = CAUSE_IO,
        [WAIT_STOPPED] = CAUSE_SLEEP,     [WAIT_OTHER] = CAUSE_KERNEL,
    };
    return causes[wait->kind];
}

/* The time for which a thread was kept from its work by a lock, while others did theirs. */
static double held_back(const struct wait_group *wait)
{
    return wait->kind == WAIT_LOCK && !wait->idle ? fmax(wait->delay_ns - wait->stall_ns, 0) : 0;
}

/* Time in which some threads work and others wait for their locks is shared among them all, as far
 * as there were idle cores that the others could have used. */
static void add_waits(struct inquiry *inquiry)
{
    double cpu = 0, working = 0, held = 0;
    vector_for_each (suspect, &inquiry->suspects) {
        cpu += suspect->cpu_ns;
        working += suspect->cpu_effect_ns;
    }
    vector_for_each (wait, &inquiry->waits)
        held += held_back(wait);
    double idle = fmax(working * run_at(inquiry->store, 1)->cores - cpu, 0),
           lost = fmin(held, idle);
    double lost_share = lost > 0 ? lost / (cpu + lost) : 0;
    vector_for_each (suspect, &inquiry->suspects)
        suspect->cpu_effect_ns *= 1 - lost_share;
    inquiry->effect_ns = working;
    inquiry->runnable_ns = inquiry->runnable_effect_ns = 0;
    vector_for_each (wait, &inquiry->waits) {
        double stall = inquiry->timeline.steps.count ? wait->stall_ns : wait->wait_ns;
        inquiry->effect_ns += stall;
        if (wait->kind == WAIT_RUNNABLE) {
            inquiry->runnable_ns += wait->wait_ns;
            inquiry->runnable_effect_ns += stall;
            continue;
        }
        struct suspect *suspect = suspect_of(inquiry, wait->function, 0);
        suspect->wait_ns += wait->idle ? 0 : wait->wait_ns;
        suspect->wait_effect_ns[cause_of_wait(wait)] +=
            stall + (lost > 0 ? working * lost_share * held_back(wait) / held : 0);
        vector_push(&suspect->waits, wait);
    }
}

/* NULL for a stack of which the query keeps no sample. */
static struct suspect *sampled_suspect(struct inquiry *inquiry, stack_id stack)
{
    return inquiry->costs[stack].cpu_ns > 0 ? suspect_of_stack(inquiry, stack) : NULL;
}

static void add_probes(struct inquiry *inquiry)
{
    const struct store *store = inquiry->store;
    struct suspect *suspect;
    table_for_each (probe, probe, store)
        if (probe->thread && query_keeps_time(inquiry->query, probe->thread, probe->time_ns) &&
            (suspect = sampled_suspect(inquiry, probe->stack)))
            vector_push(&suspect->probes, probe);
    for (data_layout_id id = 1; id < data_layout_end(store); id++)
        if ((suspect = sampled_suspect(inquiry, data_layout_at(store, id)->stack)))
            vector_push(&suspect->layouts, id);
    table_for_each (line, shared_line, store)
        if ((suspect = sampled_suspect(inquiry, line->stack)))
            vector_push(&suspect->shared_lines, line);
}

static int compare_uses(const void *left, const void *right)
{
    const struct kernel_use *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->start_ns + a->length_ns <= b->start_ns ? -1
                                                     : b->start_ns + b->length_ns <= a->start_ns;
}

/* A stretch's counts are shared among its samples of the kernel. */
static void add_kernel_use(struct inquiry *inquiry, const struct query_metric *cpu)
{
    const struct store *store = inquiry->store;
    size_t count = kernel_use_end(store) - 1;
    if (!count)
        return;
    AUTO_FREE struct kernel_use *uses = xmemdup(kernel_use_at(store, 1), count * sizeof *uses);
    AUTO_FREE double *kernel_ns = xcalloc(count, sizeof *kernel_ns);
    qsort(uses, count, sizeof *uses, compare_uses);
    for (unsigned pass = 0; pass < 2; pass++) {
        table_for_each (sample, sample, store) {
            struct amount amount;
            const struct kernel_use moment = {sample->time_ns, 1, .thread = sample->thread}, *use;
            if (!inquiry->costs[sample->stack].is_in_kernel || !sample->count ||
                !query_weigh(inquiry->query, cpu, sample, &amount) ||
                !(use = bsearch(&moment, uses, count, sizeof *uses, compare_uses)))
                continue;
            if (!pass) {
                kernel_ns[use - uses] += amount.weight;
                continue;
            }
            struct suspect *suspect = suspect_of_stack(inquiry, sample->stack);
            double part = amount.weight / fmax(kernel_ns[use - uses], 1);
            suspect->kernel_use.time_ns += amount.weight;
            suspect->kernel_use.faults += part * (double)use->faults;
            suspect->kernel_use.transfers += part * (double)use->transfers;
            suspect->kernel_use.transferred_bytes += part * (double)use->transferred_bytes;
        }
    }
}

static void add_counters(struct inquiry *inquiry)
{
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct query_metric above, below;
        if (!ratio_find_metrics(inquiry->query, kind, &above, &below))
            continue;
        table_for_each (sample, sample, inquiry->store) {
            struct amount amount;
            bool is_above = query_weigh(inquiry->query, &above, sample, &amount);
            if ((!is_above && !query_weigh(inquiry->query, &below, sample, &amount)) ||
                is_in_kernel(inquiry->store, sample->stack))
                continue;
            struct counted *counted = &suspect_of_stack(inquiry, sample->stack)->counted[kind];
            amount_add(is_above ? &counted->numerator : &counted->denominator, amount);
        }
    }
}

static void free_suspects(struct inquiry *inquiry)
{
    vector_for_each (suspect, &inquiry->suspects) {
        map_free(&suspect->locations);
        map_free(&suspect->callees);
        map_free(&suspect->kernel_callees);
        map_free(&suspect->wrappers);
        vector_free(&suspect->probes);
        vector_free(&suspect->layouts);
        vector_free(&suspect->shared_lines);
        vector_free(&suspect->waits);
    }
    vector_free(&inquiry->suspects);
    map_free(&inquiry->suspect_of_key);
}

void inquiry_gather(struct inquiry *inquiry)
{
    free_suspects(inquiry);
    for (stack_id stack = 1; stack < stack_end(inquiry->store); stack++) {
        inquiry->costs[stack].suspect = 0;
        if (inquiry->costs[stack].cpu_ns > 0)
            add_stack(inquiry, stack);
    }
    add_waits(inquiry);
    add_probes(inquiry);
    add_counters(inquiry);
    struct query_metric cpu;
    if (query_find_metric(inquiry->query, METRIC_CPU, &cpu))
        add_kernel_use(inquiry, &cpu);
}

void inquiry_open(struct inquiry *inquiry, const struct query *query)
{
    const struct store *store = query->store;
    *inquiry = (struct inquiry){.query = query,
                                .store = store,
                                .code = code_index_new(query),
                                .costs = xcalloc(stack_end(store), sizeof *inquiry->costs)};
    timeline_build(&inquiry->timeline, store);
    query_waits(query, &inquiry->timeline, &inquiry->waits);
    struct query_metric cpu;
    if (!query_find_metric(query, METRIC_CPU, &cpu))
        return;
    table_for_each (sample, sample, store) {
        struct amount amount;
        if (!query_weigh(query, &cpu, sample, &amount))
            continue;
        struct stack_cost *cost = &inquiry->costs[sample->stack];
        cost->cpu_ns += amount.weight;
        cost->effect_ns += timeline_elapsed(&inquiry->timeline, sample);
        cost->samples += amount.count;
    }
}

void inquiry_close(struct inquiry *inquiry)
{
    free_suspects(inquiry);
    timeline_free(&inquiry->timeline);
    wait_groups_free(&inquiry->waits);
    code_index_free(inquiry->code);
    map_free(&inquiry->divided);
    free(inquiry->costs);
}

double suspect_effect(const struct suspect *suspect)
{
    double effect = suspect->cpu_effect_ns;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        effect += suspect->wait_effect_ns[cause];
    return effect;
}

site_id suspect_site(const struct store *store, const struct suspect *suspect)
{
    AUTO(map_free) struct map sites = {0};
    map_for_each (entry, &suspect->locations) {
        site_id site = location_program_site(store, (location_id)entry->key);
        if (site_at(store, site)->line)
            map_insert(&sites, site)->value += entry->value;
    }
    return (site_id)heaviest_key(&sites);
}
