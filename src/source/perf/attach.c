/* Only threads that start later inherit an event, so each present one needs its own. */
#include "source/perf/state.h"

#include <errno.h>

/* A thread that starts meanwhile may have inherited events already, and a second set would count
 * it twice. Its side-band records say so. */
static struct error *follow_thread(struct perf_source *perf, uint32_t pid, uint32_t tid,
                                   bool *is_new)
{
    perf_drain(perf);
    if (map_find(&perf->followed, tid))
        return NULL;
    map_insert(&perf->followed, tid);
    size_t first = perf->events.opened.count;
    AUTO_ERROR struct error *error = perf_events_open(&perf->events, (int)tid);
    if (error)
        return error->code == ESRCH ? NULL : TAKE(error);
    *is_new = true;
    procfs_push_thread(perf->queue, pid, tid, clock_now());
    perf_events_enable_sideband(&perf->events, first);
    if (perf->source.sees_switches)
        waiters_adopt(&perf->waiters, pid, tid);
    return NULL;
}

static struct error *follow_process(struct perf_source *perf, uint32_t pid)
{
    uint64_t start = clock_now();
    for (bool found_new = true; found_new;) {
        AUTO(vector_free) struct ids tids = {0};
        procfs_threads(pid, &tids);
        found_new = false;
        vector_for_each (tid, &tids)
            TRY(follow_thread(perf, pid, *tid, &found_new));
    }
    if (procfs_push_maps(perf->queue, pid, start))
        map_insert(&perf->described, pid);
    takeover_note_mapping(perf->takeover, pid);
    return NULL;
}

struct error *perf_attach(struct perf_source *perf, uint32_t pid)
{
    AUTO(vector_free) struct ids family = {0};
    vector_push(&family, pid);
    perf->is_attaching = true;
    for (size_t i = 0; i < family.count; i++) {
        if (family.items[i] == (uint32_t)getppid()) /* dwell's front, whose child this is */
            continue;
        AUTO_ERROR struct error *error =
            error_wrap(follow_process(perf, family.items[i]), "process %u", family.items[i]);
        if (error && (!i || error->code == EMFILE))
            return TAKE(error);
        if (error)
            event_queue_push(perf->queue,
                             event_new_named(EVENT_WARNING, 0, 0, clock_now(), error->message));
        if (!perf->options.target->alone)
            procfs_children(family.items[i], &family);
    }
    perf->is_attaching = false;
    map_free(&perf->followed);
    errno = ESRCH;
    return perf->events.opened.count ? NULL : error_errno("process %u", pid);
}
