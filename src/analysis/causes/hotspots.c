#include "analysis/causes/hotspots.h"

#include "analysis/causes/evidence/checks.h"
#include "analysis/causes/evidence/counters.h"
#include "analysis/causes/evidence/kernel_time.h"
#include "analysis/causes/scripts/script_causes.h"
#include "analysis/causes/threads/service.h"
#include "base/system/parallel.h"
#include "base/text/lines.h"
#include "query/memo.h"
#include "store/script.h"
#include "store/tables/causes/landing.h"

#include <math.h>

/* Where a stack leaves the program's own code. */
struct blame {
    location_id location;
    function_id function, callee;
};

/* Stacks that belong to one hotspot and line, however the hotspots are divided or joined. */
struct like_stacks {
    stack_id first, heaviest;
    uint32_t habit;
    double cpu_ns, effect_ns, heaviest_ns;
    uint64_t samples;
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
    if (!site_at(store, innermost)->inlined_at)
        return innermost;
    for (site_id id = innermost; id; id = site_at(store, id)->inlined_at)
        if (site_is_programs(store, site_at(store, id)))
            return id;
    return innermost;
}

/* The outermost of the program's functions at a location, or 0. */
static function_id program_function_at(struct attribution *attribution, location_id location)
{
    const struct store *store = attribution->store;
    function_id *known = &attribution->program_functions[location];
    if (!*known) {
        *known = 1;
        for (site_id id = location_at(store, location)->site; id;
             id = site_at(store, id)->inlined_at)
            if (site_is_programs(store, site_at(store, id)))
                *known = 1 + site_at(store, id)->function;
    }
    return *known - 1;
}

/* A sample that landed just after an indirect call is the call's. */
static stack_id past_landing(const struct attribution *attribution, stack_id stack)
{
    const struct stack *leaf = stack_at(attribution->store, stack);
    location_id call = stack_at(attribution->store, leaf->caller)->location;
    return map_find(&attribution->landings, map_key_pair(call, leaf->location)) ? leaf->caller
                                                                                : stack;
}

static bool stands_for_script(const struct store *store, function_id function)
{
    return function_is_script(store, function) ||
           function_is_marker(store, function, MARKER_INTERPRETER);
}

static struct blame blame_of(struct attribution *attribution, stack_id leaf)
{
    const struct store *store = attribution->store;
    struct blame blame = {0}, fallback = {0};
    for (stack_id stack = leaf; stack; stack = stack_at(store, stack)->caller) {
        blame.location = stack_at(store, stack)->location;
        if ((blame.function = program_function_at(attribution, blame.location)))
            return blame;
        function_id outer = location_outer_function(store, blame.location);
        /* Every thread of the kernel's own, such as io_uring's, starts in ret_from_fork. */
        if (function_is_stack_mark(store, outer) ||
            (fallback.function && text_starts_with(function_name(store, outer), "ret_from_fork")))
            continue;
        if (!fallback.function || function_is_kernel(store, fallback.function) ||
            (stands_for_script(store, outer) && !stands_for_script(store, fallback.function)))
            fallback = (struct blame){blame.location, outer, 0};
        if (!function_stands_for_kernel(store, outer) &&
            !text_ends_with(function_name(store, outer), "@plt"))
            blame.callee = outer;
    }
    return fallback;
}

static struct blame stack_blame(struct attribution *attribution, stack_id stack)
{
    struct blame *blame = &attribution->blames[stack];
    if (!blame->location)
        *blame = blame_of(attribution, past_landing(attribution, stack));
    return *blame;
}

static bool runs_under_script(const struct attribution *attribution, stack_id stack)
{
    return attribution->script_causes && attribution->script_causes[stack] != CAUSE_UNKNOWN;
}

bool is_script_time(struct attribution *attribution, stack_id stack)
{
    if (!runs_under_script(attribution, stack))
        return false;
    function_id own = program_function_at(attribution, stack_blame(attribution, stack).location);
    return attribution->script_causes[stack] != CAUSE_NATIVE || !own ||
           function_is_script(attribution->store, own);
}

static struct hotspot *hotspot_of(struct attribution *attribution, function_id function,
                                  loop_id loop)
{
    const struct map_entry *whole = map_find(&attribution->joined, map_key_pair(function, loop));
    if (whole) {
        function = (function_id)(whole->value >> 32);
        loop = (loop_id)whole->value;
    }
    struct map_entry *entry =
        map_insert(&attribution->hotspot_of_key, map_key_pair(function, loop));
    if (!entry->value) {
        vector_push(&attribution->hotspots, (struct hotspot){.function = function, .loop = loop});
        entry->value = attribution->hotspots.count;
    }
    return &attribution->hotspots.items[entry->value - 1];
}

static uint32_t index_of_habit(struct attribution *attribution, uint32_t group)
{
    struct map_entry *entry =
        map_insert(&attribution->hotspot_of_key, map_key_pair(UINT32_MAX, group));
    if (!entry->value) {
        const struct habit_group *habit = &attribution->habits.all.items[group - 1];
        vector_push(&attribution->hotspots,
                    (struct hotspot){habit->lines.items->routine, .habit = habit});
        entry->value = attribution->hotspots.count;
    }
    return (uint32_t)entry->value;
}

static uint32_t index_of_script(struct attribution *attribution, stack_id stack)
{
    enum cause cause = attribution->script_causes[stack];
    if (cause != CAUSE_IMPORT && cause != CAUSE_GARBAGE &&
        stack_is_in_kernel(attribution->store, stack))
        cause = CAUSE_KERNEL;
    function_id function = stack_blame(attribution, stack).function;
    struct map_entry *entry =
        map_insert(&attribution->hotspot_of_key, map_key_pair(function, UINT32_MAX - cause));
    if (!entry->value) {
        vector_push(&attribution->hotspots,
                    (struct hotspot){function, .is_script = true, .script_cause = cause});
        entry->value = attribution->hotspots.count;
    }
    return (uint32_t)entry->value;
}

struct hotspot *hotspot_of_stack(struct attribution *attribution, stack_id stack)
{
    uint32_t *index = &attribution->hotspot_of_stack[stack];
    if (!*index && attribution->habits.group_of_stack[stack])
        *index = index_of_habit(attribution, attribution->habits.group_of_stack[stack]);
    if (!*index && is_script_time(attribution, stack))
        *index = index_of_script(attribution, stack);
    if (!*index) {
        struct blame blame = stack_blame(attribution, stack);
        bool is_divided = map_find(&attribution->divided, blame.function);
        const struct hotspot *hotspot =
            hotspot_of(attribution, blame.function,
                       is_divided ? loop_at(attribution->code, blame.location) : 0);
        *index = (uint32_t)(hotspot - attribution->hotspots.items) + 1;
    }
    return &attribution->hotspots.items[*index - 1];
}

/* Those that end at one location of the program's own are alike; any other is by itself. */
static void find_like_stacks(struct attribution *attribution)
{
    const struct store *store = attribution->store;
    attribution->alike_of_stack = xcalloc(stack_end(store), sizeof(uint32_t));
    AUTO_FREE uint32_t *at_location = xcalloc(location_end(store), sizeof *at_location);
    vector_reserve(&attribution->alike, 1);
    for (stack_id stack = 1, end = stack_end(store); stack < end; stack++) {
        const struct stack_cost *cost = &attribution->costs[stack];
        uint32_t ahead = at_location[stack_at(store, LESSER(stack + 16, end - 1))->location];
        __builtin_prefetch(&attribution->alike.items[ahead - !!ahead]);
        if (!(cost->cpu_ns > 0))
            continue;
        location_id location = stack_at(store, stack)->location;
        uint32_t habit = attribution->habits.group_of_stack[stack];
        bool is_plain = !runs_under_script(attribution, stack) &&
                        (!attribution->landings.count || past_landing(attribution, stack) == stack);
        uint32_t index = is_plain ? at_location[location] : 0;
        if (!index || attribution->alike.items[index - 1].habit != habit) {
            vector_push(&attribution->alike, (struct like_stacks){stack, .habit = habit});
            index = (uint32_t)attribution->alike.count;
            if (is_plain && program_function_at(attribution, location) &&
                !stack_is_in_kernel(store, stack))
                at_location[location] = index;
        }
        struct like_stacks *like = &attribution->alike.items[index - 1];
        attribution->alike_of_stack[stack] = index;
        like->cpu_ns += cost->cpu_ns;
        like->effect_ns += cost->effect_ns;
        like->samples += cost->samples;
        if (cost->cpu_ns > like->heaviest_ns) {
            like->heaviest = stack;
            like->heaviest_ns = cost->cpu_ns;
        }
    }
}

static void add_stacks(struct attribution *attribution, const struct like_stacks *cost)
{
    const struct store *store = attribution->store;
    stack_id stack = cost->first;
    struct hotspot *hotspot = hotspot_of_stack(attribution, stack);
    struct blame blame = stack_blame(attribution, stack);
    hotspot->cpu_ns += cost->cpu_ns;
    hotspot->cpu_effect_ns += cost->effect_ns;
    hotspot->samples += cost->samples;
    if (!hotspot->stack || (COMPARE(cost->heaviest_ns, attribution->costs[hotspot->stack].cpu_ns)
                                ?: COMPARE(hotspot->stack, cost->heaviest)) > 0)
        hotspot->stack = cost->heaviest;
    map_insert(&hotspot->locations, blame.location)->value += (uint64_t)cost->cpu_ns;
    if (blame.callee)
        map_insert(&hotspot->callees, blame.callee)->value += (uint64_t)cost->cpu_ns;
    hotspot->extends_script |= !hotspot->is_script && runs_under_script(attribution, stack);
    if (hotspot->script_cause == CAUSE_NATIVE)
        map_insert(&hotspot->libraries, native_library_of(store, stack))->value +=
            (uint64_t)cost->cpu_ns;
    if (hotspot->is_script ? hotspot->script_cause == CAUSE_KERNEL
                           : stack_is_in_kernel(store, stack))
        hotspot_add_kernel_time(hotspot, store, stack, blame.callee, cost->cpu_ns);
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
    return wait->for_work ? CAUSE_IDLE : wait->is_lock ? CAUSE_LOCKS : causes[wait->kind];
}

double wait_effect(const struct attribution *attribution, const struct wait_group *wait)
{
    return attribution->pace.follows_path       ? wait->critical_ns
           : attribution->timeline->steps.count ? wait->stall_ns
                                                : wait->wait_ns;
}

/* Where the program's own threads fill the cores, all their work holds up the thread that waits for
 * one. Returns the rest of that waiting's effect. */
static double share_crowding(struct attribution *attribution, double effect_ns, double cpu_ns)
{
    double own_ns = cpu_ns > 0 ? effect_ns * attribution->pace.own_crowding : 0;
    vector_for_each (hotspot, &attribution->hotspots)
        hotspot->cpu_effect_ns += own_ns * hotspot->cpu_ns / fmax(cpu_ns, 1);
    return effect_ns - own_ns;
}

enum cause cause_of_spin(const struct store *store, stack_id stack)
{
    return strcmp(spinning_call(store, stack), "OpenMP") != 0 ? CAUSE_IO : CAUSE_LOCKS;
}

/* Spinning is on the path only if what it waits for is not in the profile, as another rank. */
static void add_spins(struct attribution *attribution)
{
    const bool *spins = attribution->timeline->graph.spins;
    if (!spins || !memchr(spins, true, stack_end(attribution->store)))
        return;
    for (stack_id stack = 1; stack < stack_end(attribution->store); stack++) {
        const struct stack_cost *cost = &attribution->costs[stack];
        if (!(cost->spin_ns > 0) || !(cost->effect_ns > 0))
            continue;
        stack_id call = stack;
        while (pace_spins(&attribution->pace, call))
            call = stack_at(attribution->store, call)->caller;
        struct hotspot *hotspot =
            hotspot_of(attribution, blame_of(attribution, call ? call : stack).function, 0);
        hotspot->wait_ns += cost->spin_ns;
        hotspot->wait_effect_ns[cause_of_spin(attribution->store, stack)] += cost->effect_ns;
        attribution->effect_ns += cost->effect_ns;
        if (cost->effect_ns > attribution->costs[hotspot->spin].effect_ns)
            hotspot->spin = stack;
    }
}

/* The time for which a thread was kept from its work by a lock, while others did theirs. */
static double held_back(const struct wait_group *wait)
{
    return wait->kind == WAIT_LOCK && !wait->idle ? fmax(wait->delay_ns - wait->stall_ns, 0) : 0;
}

/* Time in which some threads work and others wait for their locks is shared among them all, as far
 * as there were idle cores that the others could have used. */
static void add_waits(struct attribution *attribution)
{
    double cpu = 0, working = 0, held = 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        cpu += hotspot->cpu_ns;
        working += hotspot->cpu_effect_ns;
    }
    vector_for_each (wait, attribution->waits)
        held += held_back(wait);
    double idle = fmax(working * run_at(attribution->store, 1)->cores - cpu, 0),
           lost = fmin(held, idle);
    double lost_share = lost > 0 ? lost / (cpu + lost) : 0;
    vector_for_each (hotspot, &attribution->hotspots)
        hotspot->cpu_effect_ns *= 1 - lost_share;
    attribution->effect_ns = working;
    attribution->runnable_ns = attribution->runnable_effect_ns = 0;
    vector_for_each (wait, attribution->waits) {
        double stall = wait_effect(attribution, wait);
        attribution->effect_ns += stall;
        if (wait->kind == WAIT_RUNNABLE) {
            attribution->runnable_ns += wait->wait_ns;
            attribution->runnable_effect_ns += share_crowding(attribution, stall, cpu);
            continue;
        }
        struct hotspot *hotspot = hotspot_of(attribution, wait->function, 0);
        hotspot->wait_ns += wait->idle ? 0 : wait->wait_ns;
        hotspot->wait_effect_ns[cause_of_wait(wait)] +=
            stall + (lost > 0 ? working * lost_share * held_back(wait) / held : 0);
        vector_push(&hotspot->waits, wait);
    }
}

/* NULL for a stack of which the query keeps no sample, and for a script's. */
static struct hotspot *sampled_hotspot(struct attribution *attribution, stack_id stack)
{
    return attribution->costs[stack].cpu_ns > 0 && !is_script_time(attribution, stack)
               ? hotspot_of_stack(attribution, stack)
               : NULL;
}

static void add_probes(struct attribution *attribution)
{
    const struct store *store = attribution->store;
    struct hotspot *hotspot;
    table_for_each (probe, probe, store)
        if (probe->thread && query_keeps_time(attribution->query, probe->thread, probe->time_ns) &&
            (hotspot = sampled_hotspot(attribution, probe->stack)))
            vector_push(&hotspot->probes, probe);
    for (data_layout_id id = 1; id < data_layout_end(store); id++)
        if ((hotspot = sampled_hotspot(attribution, data_layout_at(store, id)->stack)))
            vector_push(&hotspot->layouts, id);
    table_for_each (line, shared_line, store)
        if ((hotspot = sampled_hotspot(attribution, line->stack)))
            vector_push(&hotspot->shared_lines, line);
}

static void free_hotspots(struct attribution *attribution)
{
    vector_for_each (hotspot, &attribution->hotspots) {
        map_free(&hotspot->locations);
        map_free(&hotspot->callees);
        map_free(&hotspot->kernel_callees);
        map_free(&hotspot->wrappers);
        map_free(&hotspot->libraries);
        vector_free(&hotspot->probes);
        vector_free(&hotspot->layouts);
        vector_free(&hotspot->shared_lines);
        vector_free(&hotspot->waits);
    }
    vector_free(&attribution->hotspots);
    map_free(&attribution->hotspot_of_key);
}

static void find_habits(struct attribution *attribution)
{
    AUTO_FREE double *cpu_ns = xcalloc(stack_end(attribution->store), sizeof *cpu_ns);
    double all_ns = 0, blocked_ns = 0;
    for (stack_id stack = 1; stack < stack_end(attribution->store); stack++)
        if (attribution->costs[stack].cpu_ns > 0 && !is_script_time(attribution, stack))
            all_ns += cpu_ns[stack] = attribution->costs[stack].cpu_ns;
    vector_for_each (wait, attribution->waits)
        blocked_ns += wait->kind == WAIT_LOCK ? wait->wait_ns : 0;
    habit_groups_find(&attribution->habits, attribution->query, attribution->code, cpu_ns,
                      blocked_ns > all_ns / 200);
}

void attribution_gather(struct attribution *attribution)
{
    if (!attribution->habits.group_of_stack) {
        find_habits(attribution);
        find_like_stacks(attribution);
    }
    free_hotspots(attribution);
    attribution->edited = NULL;
    memset(attribution->hotspot_of_stack, 0, stack_end(attribution->store) * sizeof(uint32_t));
    vector_for_each (like, &attribution->alike)
        add_stacks(attribution, like);
    add_waits(attribution);
    add_spins(attribution);
    if (attribution->idleness->is_service && attribution->effect_ns > 0)
        service_weigh(attribution);
    add_probes(attribution);
    hotspots_drop_lone_sharing(attribution);
    hotspots_add_counters(attribution);
    hotspots_add_kernel_use(attribution);
}

static void weigh_stacks(struct attribution *attribution)
{
    const struct query *query = attribution->query;
    /* What sets the pace of a service is its clients. */
    attribution->pace = (struct pace){query, .timeline = attribution->timeline};
    if (!attribution->idleness->is_service)
        pace_open(&attribution->pace, query, attribution->timeline);
    struct query_metric cpu;
    if (!query_find_metric(query, METRIC_CPU, &cpu))
        return;
    query_for_each (each, query, &cpu) {
        struct stack_cost *cost = &attribution->costs[each->stack];
        __builtin_prefetch(&attribution->costs[batch_stack_ahead(each)]);
        *(pace_spins(&attribution->pace, each->stack) ? &cost->spin_ns : &cost->cpu_ns) +=
            each->amount.weight;
        cost->effect_ns += pace_effect(&attribution->pace, sample_at(query->store, each->id));
        cost->samples += each->amount.count;
    }
    kernel_use_share_out(attribution, &cpu);
}

/* Only the waits keep results in the query, so the two may run side by side. */
static void weigh_stacks_or_waits(void *context, size_t task)
{
    struct attribution *attribution = context;
    const struct store *remembered = origins_remember(attribution->store);
    if (task)
        attribution->waits = query_wait_groups(attribution->query);
    else
        weigh_stacks(attribution);
    origins_remember(remembered);
}

void attribution_open(struct attribution *attribution, const struct query *query)
{
    const struct store *store = query->store;
    *attribution =
        (struct attribution){.query = query,
                             .store = store,
                             .code = code_index_new(query),
                             .costs = xcalloc(stack_end(store), sizeof *attribution->costs)};
    table_for_each (landing, landing, store)
        map_insert(&attribution->landings, map_key_pair(landing->call, landing->target));
    attribution->blames = xcalloc(stack_end(store), sizeof *attribution->blames);
    attribution->hotspot_of_stack = xcalloc(stack_end(store), sizeof(uint32_t));
    attribution->program_functions = xcalloc(location_end(store), sizeof(function_id));
    attribution->script_causes = script_causes_find(store);
    attribution->idleness = query_idleness(query);
    attribution->timeline = query_timeline(query, attribution->idleness->is_service);
    parallel_for(2, sample_end(store), weigh_stacks_or_waits, attribution);
}

void attribution_close(struct attribution *attribution)
{
    free_hotspots(attribution);
    edit_close(&attribution->edit);
    free(attribution->edited_stacks);
    pace_close(&attribution->pace);
    free(attribution->program_functions);
    free(attribution->script_causes);
    vector_free(&attribution->kernel_shares);
    habit_groups_free(&attribution->habits);
    code_index_free(attribution->code);
    map_free(&attribution->divided);
    map_free(&attribution->joined);
    map_free(&attribution->landings);
    free(attribution->costs);
    free(attribution->blames);
    free(attribution->hotspot_of_stack);
    free(attribution->alike_of_stack);
    vector_free(&attribution->alike);
}

bool *hotspot_stacks(const struct attribution *attribution, const struct hotspot *hotspot)
{
    bool *stacks = xcalloc(stack_end(attribution->store), sizeof *stacks);
    size_t index = (size_t)(hotspot - attribution->hotspots.items) + 1;
    for (stack_id stack = 1; stack < stack_end(attribution->store); stack++) {
        uint32_t like = attribution->alike_of_stack[stack];
        stacks[stack] =
            attribution
                ->hotspot_of_stack[like ? attribution->alike.items[like - 1].first : stack] ==
            index;
    }
    vector_for_each (wait, &hotspot->waits)
        vector_for_each (stack, &(*wait)->stacks)
            stacks[*stack] = true;
    return stacks;
}

double hotspot_effect(const struct hotspot *hotspot)
{
    double effect = hotspot->cpu_effect_ns;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        effect += hotspot->wait_effect_ns[cause];
    return effect;
}

site_id hotspot_site(const struct store *store, const struct hotspot *hotspot)
{
    AUTO(map_free) struct map sites = {0};
    map_for_each (entry, &hotspot->locations) {
        site_id site = location_program_site(store, (location_id)entry->key);
        if (site_at(store, site)->line)
            map_insert(&sites, site)->value += entry->value;
    }
    return (site_id)heaviest_key(&sites);
}
