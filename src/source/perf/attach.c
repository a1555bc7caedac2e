/* Only threads that start later inherit an event, so each present one needs its own: when dwell
 * attaches, and again when more CPUs have to be covered. */
#include "base/system/file.h"
#include "source/perf/state.h"

#include <errno.h>

enum {
    MOST_TRIES = 3,
    MOST_NEWBORN = 64,
};

struct birth {
    uint32_t creator;
    uint64_t time;
};

struct attachment {
    struct perf_source *perf;
    const struct cpu_mask *cpus;
    struct map opened_at; /* by tid */
    struct map births;    /* of the threads that started meanwhile, by tid */
};

void attachment_note_fork(struct attachment *attachment, const struct event *event)
{
    struct map_entry *entry = map_insert(&attachment->births, event->tid);
    free(entry->pointer);
    entry->pointer =
        xmemdup(&(struct birth){event->fork.parent_tid, event->time}, sizeof(struct birth));
}

/* A second set would count a thread twice. */
static bool has_events(const struct attachment *attachment, uint32_t tid)
{
    for (uint64_t time = UINT64_MAX;;) {
        const struct map_entry *opened = map_find(&attachment->opened_at, tid);
        const struct birth *birth = map_pointer(&attachment->births, tid);
        if (opened && opened->value < time)
            return true;
        if (!birth || birth->time >= time)
            return false;
        tid = birth->creator;
        time = birth->time;
    }
}

static uint32_t newest_tid(void)
{
    AUTO_FREE char *load = file_read_text("/proc/loadavg");
    const char *last = load ? strrchr(load, ' ') : NULL;
    return last ? (uint32_t)strtoul(last, NULL, 10) : 0;
}

static bool has_offspring_after(uint32_t pid, uint32_t older)
{
    uint32_t newest = newest_tid();
    for (uint32_t tid = LESSER(newest, older + MOST_NEWBORN); tid > older; tid--)
        if (procfs_status_number(tid, "Tgid") == pid || procfs_status_number(tid, "PPid") == pid)
            return true;
    return false;
}

/* What a thread starts while its events are being opened inherits only some of them. Closing them
 * takes those copies away again. */
static struct error *open_on_thread(struct attachment *attachment, uint32_t pid, uint32_t tid)
{
    struct perf_events *events = &attachment->perf->events;
    size_t first = events->opened.count;
    for (int tries = 1;; tries++) {
        uint32_t newest = newest_tid();
        map_insert(&attachment->opened_at, tid)->value = clock_now();
        struct error *error = perf_events_open(events, (int)tid, attachment->cpus);
        if (!error)
            perf_events_enable_sideband(events, first);
        if (!error && (tries == MOST_TRIES || !has_offspring_after(pid, newest)))
            return NULL;
        perf_events_close_from(events, first);
        if (error)
            return error;
    }
}

static struct error *follow_thread(struct attachment *attachment, uint32_t pid, uint32_t tid,
                                   bool *is_new)
{
    struct perf_source *perf = attachment->perf;
    perf_drain(perf, 0);
    if (has_events(attachment, tid))
        return NULL;
    size_t first = perf->events.opened.count;
    uint64_t found_at = clock_now();
    AUTO_FREE char *name = file_read_text("/proc/%u/task/%u/comm", pid, tid);
    AUTO_ERROR struct error *error = open_on_thread(attachment, pid, tid);
    if (error)
        return error->code == ESRCH ? NULL : TAKE(error);
    *is_new = true;
    if (perf->events.is_running && !perf->paused)
        perf_events_enable_samples(&perf->events, first, true);
    perf_push_sideband(perf, event_new_named(EVENT_FOUND, pid, tid, found_at, name ? name : ""));
    if (perf->source.sees_switches)
        waiters_adopt(&perf->waiters, pid, tid);
    return NULL;
}

static struct error *follow_process(struct attachment *attachment, uint32_t pid)
{
    struct perf_source *perf = attachment->perf;
    uint64_t start = clock_now();
    for (bool found_new = true; found_new;) {
        AUTO(vector_free) struct ids tids = {0};
        procfs_threads(pid, &tids);
        found_new = false;
        vector_for_each (tid, &tids)
            TRY(follow_thread(attachment, pid, *tid, &found_new));
    }
    if (procfs_push_maps(perf->queue, pid, start))
        map_insert(&perf->described, pid);
    takeover_note_mapping(perf->takeover, pid);
    return NULL;
}

static void end_attachment(struct attachment *attachment)
{
    attachment->perf->attachment = NULL;
    map_free_with_pointers(&attachment->births);
    map_free(&attachment->opened_at);
}

struct error *perf_attach(struct perf_source *perf, struct ids *family, const struct cpu_mask *cpus)
{
    AUTO(end_attachment) struct attachment attachment = {.perf = perf, .cpus = cpus};
    AUTO(map_free) struct map done = {0};
    perf->attachment = &attachment;
    for (size_t i = 0; i < family->count; i++) {
        uint32_t pid = family->items[i];
        /* The parent is dwell's front. */
        if (pid == (uint32_t)getppid() || map_insert(&done, pid)->value++)
            continue;
        AUTO_ERROR struct error *error =
            error_wrap(follow_process(&attachment, pid), "process %u", pid);
        if (error && ((!i && !perf->events.is_running) || error->code == EMFILE))
            return TAKE(error);
        if (error)
            event_queue_warn(perf->queue, "%s", error->message);
        if (!perf->options.target->alone)
            procfs_children(pid, family);
    }
    errno = ESRCH;
    return perf->events.opened.count ? NULL : error_errno("process %u", family->items[0]);
}
