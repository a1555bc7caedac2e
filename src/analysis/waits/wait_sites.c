#include "analysis/waits/wait_sites.h"

#include "base/text/lines.h"
#include "query/wait_list.h"

#include <ctype.h>
#include <strings.h>

enum {
    NEAR_FRAMES = 8, /* further out, a name says nothing of the wait */
    PARKING_FRAMES = 3,
    FEW_SAMPLES = 5,
};

/* A function with more of the program's own CPU time than this is no mere wrapper. */
#define MOST_WRAPPER_WORK 0.1
#define SEVERAL_CALLERS UINT64_MAX

bool name_has_word(const char *name, const char *const *words)
{
    /* Template arguments are no part of what a function does. */
    const char *end = name + strcspn(name + (*name == '<'), "<(") + (*name == '<');
    for (const char *at = name; at < end; at++) {
        unsigned char before = at == name ? '_' : (unsigned char)at[-1];
        if (isalpha(before) &&
            !(isupper((unsigned char)*at) && (islower(before) || islower((unsigned char)at[1]))))
            continue;
        for (const char *const *word = words; *word; word++)
            if (!strncasecmp(at, *word, strlen(*word)) &&
                !islower((unsigned char)at[strlen(*word)]))
                return true;
    }
    return false;
}

uint64_t stack_program_path(const struct store *store, stack_id stack)
{
    uint64_t path = 0;
    for (; stack; stack = stack_at(store, stack)->caller)
        for (site_id id = location_at(store, stack_at(store, stack)->location)->site; id;
             id = site_at(store, id)->inlined_at)
            if (site_is_programs(store, site_at(store, id)))
                path = hash_mix(path, site_at(store, id)->function);
    return path;
}

/* The innermost frames of the program's own code. */
struct near_frames {
    struct program_call calls[NEAR_FRAMES + 1];
    size_t count;
};

struct site_search {
    const struct query *query;
    const struct store *store;
    uint8_t *is_programs; /* by site: 0 while not known, else 1 more than the answer */
    struct VECTOR(struct near_frames) frames; /* of each site in the list */
    struct map callers;                       /* by function: its one caller, or SEVERAL_CALLERS */
    uint64_t *work;                           /* samples by function, with callees; [0] is all */
};

static bool is_programs(struct site_search *search, site_id site)
{
    if (!search->is_programs[site])
        search->is_programs[site] =
            1 + site_is_programs(search->store, site_at(search->store, site));
    return search->is_programs[site] - 1;
}

static const char *name_at(const struct store *store, site_id site)
{
    return function_name(store, site_at(store, site)->function);
}

static enum wait_way way_of(enum wait_kind kind, bool has_object, const char *innermost,
                            const char *called)
{
    static const char *const output[] = {"write",    "writev",     "send",    "sendto", "sendmsg",
                                         "sendfile", "sendfile64", "connect", "splice", NULL};
    bool polls = strstr(innermost, "poll") || strstr(innermost, "select") ||
                 strstr(called, "poll") || strstr(called, "select");
    if (kind == WAIT_CHILD || (kind == WAIT_SLEEP && !(polls && has_object)) ||
        (kind == WAIT_CONDITION && strstr(called, "join")))
        return WAY_REST;
    if (kind == WAIT_CONDITION && !(polls && has_object))
        return WAY_CONDITION;
    if (polls && kind != WAIT_RUNNABLE && kind != WAIT_STOPPED && kind != WAIT_PAGE_FAULT)
        return strstr(innermost, "epoll") || strstr(called, "epoll") ? WAY_EPOLL : WAY_POLL;
    if (kind == WAIT_POLL) /* through syscall(), which only the newer calls need */
        return WAY_EPOLL;
    if (kind != WAIT_SOCKET && kind != WAIT_PIPE)
        return WAY_OTHER;
    if (strstr(innermost, "accept") || strstr(called, "accept"))
        return WAY_ACCEPT;
    return name_has_word(innermost, output) || name_has_word(called, output) ? WAY_OTHER : WAY_READ;
}

static struct wait_site read_stack(struct site_search *search, const struct sample *sample,
                                   struct near_frames *near)
{
    static const char *const parking[] = {"park", "idle", NULL};
    const struct store *store = search->store;
    const struct measure *measure = measure_at(store, sample->measure);
    struct program_call left = stack_program_call(store, sample->stack);
    struct wait_site site = {.call = left, .innermost = site_at(store, left.site)->function};
    function_id callee = 0;
    for (stack_id at = sample->stack; at; at = stack_at(store, at)->caller) {
        for (site_id id = location_at(store, stack_at(store, at)->location)->site; id;
             id = site_at(store, id)->inlined_at) {
            const struct site *frame = site_at(store, id);
            if (is_programs(search, id))
                site.path = hash_mix(site.path, frame->function);
            if (is_programs(search, id) && frame->function != callee) {
                site.in_scheduler |=
                    site.depth++ < PARKING_FRAMES && name_has_word(name_at(store, id), parking);
                if (near->count < LENGTH(near->calls) &&
                    !query_hides(search->query, frame->function) &&
                    !(frame->inlined_at && search->query->options.no_inline))
                    near->calls[near->count++] = (struct program_call){id, callee};
            }
            site.is_runtimes |=
                !is_programs(search, id) && function_origin(store, frame->function) == ORIGIN_MPI;
            callee = frame->function;
        }
    }
    if (text_starts_with(name_at(store, left.site), "runtime."))
        site.in_scheduler = site.is_runtimes = true;
    site_id leaf = location_at(store, stack_at(store, sample->stack)->location)->site;
    site.way = way_of(measure->wait, measure->object,
                      is_programs(search, leaf) ? "" : name_at(store, leaf),
                      function_name(store, left.callee));
    /* Without a stack, nothing tells a main loop's wait for work from any other. */
    if ((measure->writes && site.way != WAY_EPOLL) ||
        function_is_marker(store, site_at(store, leaf)->function, MARKER_NO_STACK))
        site.way = WAY_OTHER;
    site.path = site.way ? site.path : 0;
    return site;
}

static function_id function_of(const struct store *store, const struct near_frames *near, size_t at)
{
    return at < near->count ? site_at(store, near->calls[at].site)->function : 0;
}

/* Time in system calls is left out, since waiting itself costs some. */
static void count_work(struct site_search *search)
{
    const struct store *store = search->store;
    search->work = xcalloc(function_end(store), sizeof *search->work);
    AUTO_FREE uint64_t *samples = xcalloc(stack_end(store), sizeof *samples);
    metric_id cpu = metric_find(store, METRIC_CPU);
    table_for_each (sample, sample, store)
        samples[sample->stack] +=
            measure_at(store, sample->measure)->metric == cpu ? sample->count : 0;
    for (stack_id id = 1; id < stack_end(store); id++)
        if (samples[id] &&
            !is_programs(search, location_at(store, stack_at(store, id)->location)->site))
            samples[id] = 0;
    for (stack_id id = stack_end(store) - 1; id; id--) {
        samples[stack_at(store, id)->caller] += samples[id];
        for (site_id site = location_at(store, stack_at(store, id)->location)->site;
             site && samples[id]; site = site_at(store, site)->inlined_at)
            search->work[site_at(store, site)->function] += samples[id];
    }
    search->work[0] = samples[0];
}

static bool only_waits(struct site_search *search, function_id function)
{
    if (!search->work)
        count_work(search);
    return search->work[function] < FEW_SAMPLES ||
           (double)search->work[function] < MOST_WRAPPER_WORK * (double)search->work[0];
}

static bool is_unnamed(const struct store *store, function_id function)
{
    return function_at(store, function)->kind == FUNCTION_UNNAMED;
}

/* A wrapper is a function that only waits, and does so for several callers. Those that it waits
 * through are passed with it, but further out only a name that speaks of waiting shows one. */
static size_t pass_wrappers(struct site_search *search, const struct near_frames *near)
{
    static const char *const waiting[] = {"wait", "poll", "epoll", "select", "sleep", NULL};
    const struct store *store = search->store;
    size_t chosen = 0;
    for (size_t at = 0; at + 1 < near->count; at++) {
        function_id function = function_of(store, near, at);
        bool may_wrap = !at || is_unnamed(store, function) ||
                        name_has_word(function_name(store, function), waiting);
        if (!may_wrap || !only_waits(search, function))
            break;
        if (map_value(&search->callers, function) == SEVERAL_CALLERS)
            chosen = at + 1;
    }
    for (size_t at = chosen; at < near->count; at++)
        if (!is_unnamed(store, function_of(store, near, at)))
            return at;
    return chosen;
}

static void choose_frame(struct site_search *search, struct wait_site *site,
                         const struct near_frames *near)
{
    static const char *const locking[] = {"lock", "mutex", NULL};
    static const char *const sleeping[] = {"sleep", "delay", "nap", NULL};
    const struct store *store = search->store;
    bool is_general = wait_way_multiplexes(site->way) || site->way == WAY_CONDITION;
    size_t chosen = is_general ? pass_wrappers(search, near) : 0;
    for (size_t at = 0; is_general && !site->names_lock && at < LESSER(near->count, NEAR_FRAMES);
         at++) {
        function_id function = function_of(store, near, at);
        site->names_lock =
            name_has_word(function_name(store, function), locking) && only_waits(search, function);
        chosen = site->names_lock ? GREATER(at, chosen) : chosen;
    }
    const char *name = function_name(store, function_of(store, near, chosen));
    if (is_general && chosen && !site->names_lock && name_has_word(name, sleeping))
        site->way = WAY_REST;
    if (near->count)
        site->call = near->calls[chosen];
    site->caller = function_of(store, near, chosen + 1);
}

static uint64_t key_of(const struct store *store, const struct sample *wait)
{
    const struct measure *measure = measure_at(store, wait->measure);
    return map_key_pair(wait->stack, 2 * (uint32_t)measure->wait + measure->writes);
}

void wait_sites_find(struct wait_sites *sites, const struct query *query)
{
    const struct store *store = query->store;
    *sites = (struct wait_sites){.store = store};
    struct site_search search = {query, store, .is_programs = xcalloc(site_end(store), 1)};
    /* By stack, a bit for each way to wait there. */
    _Static_assert(2 * WAIT_KIND_COUNT <= 32, "too many for the bits");
    AUTO_FREE uint32_t *seen = xcalloc(stack_end(store), sizeof *seen);
    vector_for_each (id, query_wait_list(query)) {
        const struct sample *sample = sample_at(store, *id);
        uint64_t key = key_of(store, sample);
        uint32_t bit = UINT32_C(1) << (uint32_t)key;
        if (seen[sample->stack] & bit || !measure_at(store, sample->measure)->wait)
            continue;
        seen[sample->stack] |= bit;
        struct map_entry *entry = map_insert(&sites->index, key);
        struct near_frames near = {0};
        vector_push(&sites->list, read_stack(&search, sample, &near));
        vector_push(&search.frames, near);
        entry->value = sites->list.count;
        for (size_t at = 0; vector_last(&sites->list)->way && at + 1 < near.count; at++) {
            struct map_entry *known = map_insert(&search.callers, function_of(store, &near, at));
            function_id caller = function_of(store, &near, at + 1);
            known->value = !known->value || known->value == caller ? caller : SEVERAL_CALLERS;
        }
    }
    vector_for_each (near, &search.frames)
        choose_frame(&search, &sites->list.items[near - search.frames.items], near);
    free(search.is_programs);
    free(search.work);
    vector_free(&search.frames);
    map_free(&search.callers);
}

void wait_sites_free(struct wait_sites *sites)
{
    vector_free(&sites->list);
    map_free(&sites->index);
}

const struct wait_site *wait_site_of(const struct wait_sites *sites, const struct sample *wait)
{
    return &sites->list.items[map_value(&sites->index, key_of(sites->store, wait)) - 1];
}
