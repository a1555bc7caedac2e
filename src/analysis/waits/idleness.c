#include "analysis/waits/idleness.h"

#include "analysis/critical/peers.h"
#include "analysis/threads/lifetimes.h"
#include "base/string_map.h"
#include "query/cache.h"
#include "query/memo.h"
#include "query/sums/recent.h"
#include "query/wait_list.h"

enum {
    FEWEST_RETURNS = 3
};

/* Shares of the elapsed time. */
#define HARDLY_RUNS 0.05
#define MOSTLY_WAITS 0.5
#define OFTEN_WAITS 0.1

/* The waits of one thread at one path. */
struct home_candidate {
    thread_id thread;
    const struct wait_site *site;
    enum wait_kind kind;
    uint64_t first_ns, last_ns;
    double wait_ns;
    size_t waits;
    measure_id measure; /* of the last */
};

struct home_candidates VECTOR(struct home_candidate);

enum {
    NO_CANDIDATE = 1,
    FIRST_CANDIDATE,
};

static uint32_t candidate_for(const struct idleness *idleness, const struct sample *wait,
                              struct string_map *index, struct home_candidates *candidates)
{
    const struct wait_site *site = wait_site_of(&idleness->sites, wait);
    if (!site->way || (site->names_lock && wait_way_multiplexes(site->way)))
        return NO_CANDIDATE;
    struct map_entry *entry =
        string_map_insert(index, NUMBERS_KEY(wait->thread, site->path, site->way));
    if (!entry->value) {
        entry->value = FIRST_CANDIDATE + candidates->count;
        enum wait_kind kind = measure_at(idleness->store, wait->measure)->wait;
        vector_push(candidates,
                    (struct home_candidate){wait->thread, site, kind, .first_ns = UINT64_MAX});
    }
    return (uint32_t)entry->value;
}

static void list_candidates(const struct idleness *idleness, const struct wait_list *waits,
                            struct home_candidates *candidates)
{
    const struct store *store = idleness->store;
    AUTO(string_map_free) struct string_map index = {0};
    struct recent_samples recent = {0};
    vector_reserve(candidates, 1);
    vector_for_each (id, waits) {
        const struct sample *sample = sample_at(store, *id);
        enum wait_kind kind = measure_at(store, sample->measure)->wait;
        if (!kind || kind == WAIT_RUNNABLE)
            continue;
        uint32_t *known = recent_value(&recent, sample);
        if (!*known)
            *known = candidate_for(idleness, sample, &index, candidates);
        if (*known == NO_CANDIDATE)
            continue;
        struct home_candidate *candidate = &candidates->items[*known - FIRST_CANDIDATE];
        candidate->waits += sample->time_ns != candidate->last_ns;
        candidate->measure = sample->measure;
        candidate->first_ns = LESSER(candidate->first_ns, sample->time_ns);
        candidate->last_ns = GREATER(candidate->last_ns, sample->time_ns + sample->weight);
        candidate->wait_ns += (double)sample->weight;
    }
}

static int tier(const struct wait_site *site)
{
    return site->way == WAY_EPOLL ? 3 : site->way == WAY_REST ? 0 : site->names_lock ? 1 : 2;
}

/* One that is confined to a small part of the other's time belongs to starting or ending. */
static bool is_better_home(const struct home_candidate *a, const struct home_candidate *b)
{
    uint64_t extent = a->last_ns - a->first_ns, other = b->last_ns - b->first_ns;
    if (tier(a->site) != tier(b->site))
        return tier(a->site) > tier(b->site);
    if (extent < other / 4 || other < extent / 4)
        return extent > other;
    if (a->site->depth != b->site->depth)
        return a->site->depth < b->site->depth;
    return a->site->way != b->site->way ? a->site->way > b->site->way : a->wait_ns > b->wait_ns;
}

static bool is_twin(const struct home_candidate *a, const struct home_candidate *home)
{
    return wait_way_multiplexes(a->site->way) && a->site->way == home->site->way &&
           a->site->innermost == home->site->innermost &&
           (a->last_ns <= home->first_ns ||
            (home->last_ns <= a->first_ns && a->waits >= FEWEST_RETURNS));
}

/* It was still running when the recording ended, or a signal ended it. */
static bool was_cut_off(const struct run *run)
{
    return !run->has_exit_status || run->exit_status > 128;
}

static bool serves(const struct store *store, const struct home_candidate *home)
{
    const struct thread *thread = thread_at(store, home->thread);
    const struct process *process = process_at(store, thread->process);
    enum wait_way way = home->site->way;
    if (thread_life_ns(thread) == 0)
        return false;
    if (way == WAY_ACCEPT || (process->socket_role == SOCKET_ROLE_SERVER && way != WAY_REST))
        return true;
    if (process->socket_role == SOCKET_ROLE_CLIENT || home->site->is_runtimes)
        return false;
    /* A program that ran to its end may poll its input, or hand a batch to a pool. */
    bool outlives = was_cut_off(run_at(store, process->run));
    if (way == WAY_CONDITION)
        return outlives && home->wait_ns >= MOSTLY_WAITS * thread_life_ns(thread);
    return (way == WAY_EPOLL || (way == WAY_POLL && (outlives || home->kind != WAIT_PIPE))) &&
           home->wait_ns >= OFTEN_WAITS * thread_life_ns(thread);
}

static bool uses_mpi(const struct store *store)
{
    for (function_id id = 1; id < function_end(store); id++)
        if (function_origin(store, id) == ORIGIN_MPI)
            return true;
    return false;
}

/* A server's other threads, and the copies that it forks, work on what its main loop took in. */
static bool is_service(const struct idleness *idleness)
{
    const struct store *store = idleness->store;
    AUTO_FREE bool *is_server = xcalloc(process_end(store), sizeof *is_server);
    bool any_waits_for_work = false;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        const struct process *process = process_at(store, thread->process);
        if (!idleness->homes[id].serves)
            continue;
        bool listens = process->socket_role == SOCKET_ROLE_SERVER;
        bool is_main = thread_is_main(store, thread);
        is_server[thread->process] |=
            listens && (is_main || idleness->homes[id].site->way == WAY_ACCEPT);
        any_waits_for_work |= listens || (is_main && idleness->homes[id].site->way == WAY_EPOLL) ||
                              was_cut_off(run_at(store, process->run));
    }
    for (process_id id = 1; id < process_end(store); id++) {
        const struct process *process = process_at(store, id);
        is_server[id] |=
            is_server[process->parent] && process->name == process_at(store, process->parent)->name;
    }
    double all_ns = 0, serving_ns = 0, wall_ns = 0;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        all_ns += (double)thread->running_ns;
        if (idleness->homes[id].serves || is_server[thread->process])
            serving_ns += (double)thread->running_ns;
    }
    table_for_each (run, run, store)
        wall_ns += (double)run->wall_ns;
    return 2 * serving_ns > all_ns || (any_waits_for_work && all_ns < HARDLY_RUNS * wall_ns);
}

/* A job may pass its own data through sockets. It has no event loop, and runs to its end. */
static bool feeds_itself(const struct idleness *idleness, const struct map *homes)
{
    const struct store *store = idleness->store;
    AUTO(peers_free) struct peers peers = {0};
    peers_open(&peers, store);
    bool reads_own = false;
    map_for_each (entry, homes) {
        const struct home_candidate *home = entry->pointer;
        if (!idleness->homes[home->thread].serves)
            continue;
        if (wait_way_multiplexes(home->site->way) ||
            was_cut_off(run_at(store, thread_run(store, home->thread))))
            return false;
        struct peer_list list;
        peers_find(&peers, home->thread, home->measure, &list);
        reads_own |= home->site->way == WAY_READ && list.place == PEER_RECORDED;
    }
    return reads_own;
}

static void idleness_find(struct idleness *idleness, const struct query *query)
{
    const struct store *store = query->store;
    *idleness =
        (struct idleness){store, .homes = xcalloc(thread_end(store), sizeof *idleness->homes)};
    wait_sites_find(&idleness->sites, query);
    AUTO(vector_free) struct home_candidates candidates = {0};
    list_candidates(idleness, query_wait_list(query), &candidates);
    AUTO(map_free) struct map best = {0};
    vector_for_each (candidate, &candidates) {
        struct map_entry *entry = map_insert(&best, candidate->thread);
        if (!entry->pointer || is_better_home(candidate, entry->pointer))
            entry->pointer = candidate;
    }
    map_for_each (entry, &best) {
        const struct home_candidate *home = entry->pointer;
        idleness->homes[home->thread] =
            (struct thread_home){home->site, .serves = serves(store, home)};
    }
    vector_for_each (candidate, &candidates)
        if (is_twin(candidate, map_pointer(&best, candidate->thread)))
            idleness->homes[candidate->thread].twin = candidate->site;
    idleness->uses_mpi = uses_mpi(store);
    idleness->is_service =
        !idleness->uses_mpi && is_service(idleness) && !feeds_itself(idleness, &best);
}

static void release(void *value)
{
    AUTO_FREE struct idleness *idleness = value;
    wait_sites_free(&idleness->sites);
    free(idleness->homes);
}

const struct idleness *query_idleness(const struct query *query)
{
    void **place =
        query->options.hide ? NULL : memo_place(query->store, "idleness", query->options.no_inline);
    place = place ? place : query_place(query, release);
    if (!*place)
        idleness_find(*place = xmalloc(sizeof(struct idleness)), query);
    return *place;
}

bool wait_is_at_home(const struct idleness *idleness, const struct sample *wait)
{
    const struct wait_site *site = wait_site_of(&idleness->sites, wait);
    const struct wait_site *home = idleness->homes[wait->thread].site;
    const struct wait_site *twin = idleness->homes[wait->thread].twin;
    if (twin && site->path == twin->path)
        return true;
    return home && site->path == home->path &&
           (site->way == home->way ||
            (wait_way_multiplexes(site->way) && wait_way_multiplexes(home->way)));
}

bool wait_is_for_work(const struct idleness *idleness, const struct sample *wait)
{
    const struct wait_site *site = wait_site_of(&idleness->sites, wait);
    const struct thread_home *home = &idleness->homes[wait->thread];
    if (!site->way || !home->site)
        return false;
    if (site->way == WAY_ACCEPT || site->in_scheduler || wait_is_at_home(idleness, wait))
        return true;
    if (site->names_lock)
        return false;
    /* A thread that does not serve, such as one that keeps house or drives a test, rests. */
    if (!home->serves)
        return true;
    /* After accept comes the wait for the request itself. */
    if (home->site->way == WAY_ACCEPT && site->way != WAY_REST)
        return site->depth <= home->site->depth + 1;
    return site->path == home->site->path ||
           (site->way == WAY_REST && !wait_way_multiplexes(home->site->way) &&
            site->depth <= home->site->depth);
}
