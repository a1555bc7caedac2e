#include "source/perf/cpus.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <errno.h>
#include <unistd.h>

enum {
    /* A target that goes on widening gets every CPU, since each time costs it a gap. */
    MOST_WIDENINGS = 2,
    MOST_QUESTIONS = 256,
};

#define QUESTION_INTERVAL (250 * MICROSECOND) /* one takes about a microsecond */
#define ONLINE_INTERVAL (100 * MILLISECOND)

struct placed_thread {
    uint32_t pid;
    uint64_t born_at;
    uint64_t covered_at; /* when it last could run only on covered CPUs */
};

static void unite(struct cpu_mask *mask, const struct cpu_mask *more)
{
    CPU_OR_S(sizeof *mask, mask->sets, mask->sets, more->sets);
}

static struct cpu_mask without(struct cpu_mask mask, const struct cpu_mask *less)
{
    struct cpu_mask both;
    CPU_AND_S(sizeof mask, both.sets, mask.sets, less->sets);
    CPU_XOR_S(sizeof mask, mask.sets, mask.sets, both.sets);
    return mask;
}

/* Without the CPUs that are offline, or outside the thread's cpuset. */
static bool read_affinity(uint32_t tid, struct cpu_mask *mask)
{
    return sched_getaffinity((pid_t)tid, sizeof *mask, mask->sets) == 0;
}

static struct cpu_mask online_cpus(void)
{
    struct cpu_mask mask = {0};
    AUTO_FREE char *online = file_read_text("/sys/devices/system/cpu/online");
    AUTO_FREE char *configured = xformat("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    for (char *rest = online ? online : configured, *range; (range = strsep(&rest, ","));) {
        long first = strtol(range, &range, 10), last = *range ? strtol(range + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last; cpu++)
            CPU_SET_S((size_t)cpu, sizeof mask, mask.sets);
    }
    return mask;
}

static bool is_wide(const struct target *target)
{
    return target->kind == TARGET_CGROUP || target->kind == TARGET_MACHINE;
}

static struct cpu_mask affinity_of_family(const struct target *target)
{
    struct cpu_mask all = {0}, one;
    AUTO(vector_free) struct ids pids = {0};
    AUTO(vector_free) struct ids tids = {0};
    vector_push(&pids, (uint32_t)target->pid);
    for (size_t i = 0; i < pids.count; i++) {
        if (pids.items[i] == (uint32_t)getpid())
            continue;
        procfs_threads(pids.items[i], &tids);
        if (!target->alone)
            procfs_children(pids.items[i], &pids);
    }
    vector_for_each (tid, &tids)
        if (read_affinity(*tid, &one))
            unite(&all, &one);
    return all;
}

static void cover(struct cpu_watch *watch, const struct cpu_mask *cpus)
{
    unite(&watch->covered, cpus);
    watch->covers_all = cpu_mask_count(&watch->covered) >= sysconf(_SC_NPROCESSORS_CONF);
}

void cpu_watch_start(struct cpu_watch *watch, const struct target *target)
{
    *watch = (struct cpu_watch){.target = target, .asked_at = clock_now()};
    struct cpu_mask cpus = is_wide(target) ? online_cpus() : affinity_of_family(target);
    if (!cpu_mask_count(&cpus))
        cpus = online_cpus();
    cover(watch, &cpus);
}

void cpu_watch_free(struct cpu_watch *watch)
{
    map_free_with_pointers(&watch->threads);
    vector_free(&watch->vanished);
    map_free(&watch->ends[0]);
    map_free(&watch->ends[1]);
}

void cpu_news_free(struct cpu_news *news)
{
    vector_for_each (event, &news->endings)
        free(*event);
    vector_free(&news->endings);
    vector_free(&news->pids);
}

static void forget(struct cpu_watch *watch, uint32_t tid)
{
    free(map_pointer(&watch->threads, tid));
    map_remove(&watch->threads, tid);
}

/* A thread that calls exec gives up its own id without a record. */
static void forget_before_exec(struct cpu_watch *watch, const struct event *exec)
{
    AUTO(vector_free) struct ids tids = {0};
    map_for_each (entry, &watch->threads) {
        const struct placed_thread *thread = entry->pointer;
        if (thread->pid == exec->pid && thread->born_at < exec->time)
            vector_push(&tids, (uint32_t)entry->key);
    }
    vector_for_each (tid, &tids)
        forget(watch, *tid);
}

static void note_end(struct cpu_watch *watch, const struct event *event)
{
    const struct placed_thread *thread = map_pointer(&watch->threads, event->tid);
    if (thread && thread->born_at <= event->time)
        forget(watch, event->tid);
    struct map_entry *end = map_insert(&watch->ends[0], event->tid);
    end->value = GREATER(end->value, event->time);
}

static void note_birth(struct cpu_watch *watch, const struct event *event)
{
    if (event->type == EVENT_EXEC)
        forget_before_exec(watch, event);
    if (map_value(&watch->ends[0], event->tid) >= event->time ||
        map_value(&watch->ends[1], event->tid) >= event->time)
        return;
    forget(watch, event->tid);
    map_insert(&watch->threads, event->tid)->pointer =
        xmemdup(&(struct placed_thread){event->pid, event->time, event->time},
                sizeof(struct placed_thread));
}

void cpu_watch_note(struct cpu_watch *watch, const struct event *event)
{
    if (watch->covers_all || is_wide(watch->target))
        return;
    if (event->type == EVENT_EXIT)
        note_end(watch, event);
    else if (event->type == EVENT_FORK || event->type == EVENT_EXEC || event->type == EVENT_FOUND)
        note_birth(watch, event);
}

/* The events of a whole CPU die when it goes offline, so it is no longer covered. */
static void ask_for_online(struct cpu_watch *watch, uint64_t now, struct cpu_news *news)
{
    struct cpu_mask online = online_cpus();
    news->added = without(online, &watch->covered);
    news->since = watch->asked_at;
    watch->covered = online;
    watch->asked_at = now;
}

static void ask_thread(struct cpu_watch *watch, const struct map_entry *entry, uint64_t now,
                       struct cpu_news *news)
{
    struct placed_thread *thread = entry->pointer;
    struct cpu_mask allowed;
    if (!read_affinity((uint32_t)entry->key, &allowed)) {
        if (errno == ESRCH)
            vector_push(&watch->vanished, (uint32_t)entry->key);
        return;
    }
    unite(&allowed, &watch->covered);
    if (CPU_EQUAL_S(sizeof allowed, allowed.sets, watch->covered.sets)) {
        thread->covered_at = now;
        return;
    }
    allowed = without(allowed, &watch->covered);
    unite(&news->added, &allowed);
    news->since = LESSER(news->since, thread->covered_at);
}

static void ask_threads(struct cpu_watch *watch, size_t most, uint64_t now, struct cpu_news *news)
{
    const struct map *threads = &watch->threads;
    for (size_t left = LESSER(most, threads->count); left;) {
        const struct map_entry *entry = &threads->entries[watch->next_thread++ % threads->capacity];
        if (entry->used) {
            ask_thread(watch, entry, now, news);
            left--;
        }
    }
}

/* An end is recorded before the thread is gone, and the rings have been read since. So these ended
 * on a CPU that is not covered, and nothing says which. */
static void end_vanished(struct cpu_watch *watch, uint64_t now, struct cpu_news *news)
{
    vector_for_each (tid, &watch->vanished) {
        const struct placed_thread *thread = map_pointer(&watch->threads, *tid);
        if (!thread || thread->born_at > watch->asked_at)
            continue;
        news->added = without(online_cpus(), &watch->covered);
        news->since = LESSER(news->since, thread->covered_at);
        vector_push(&news->endings, event_new(EVENT_EXIT, thread->pid, *tid, now, 0));
        forget(watch, *tid);
    }
    watch->vanished.count = 0;
}

static void list_processes(const struct cpu_watch *watch, struct ids *pids)
{
    AUTO(map_free) struct map listed = {0};
    map_for_each (entry, &watch->threads) {
        uint32_t pid = ((const struct placed_thread *)entry->pointer)->pid;
        if (!map_insert(&listed, pid)->value++)
            vector_push(pids, pid);
    }
}

bool cpu_watch_ask(struct cpu_watch *watch, bool all, struct cpu_news *news)
{
    uint64_t now = clock_now();
    size_t questions = LESSER((now - watch->asked_at) / QUESTION_INTERVAL, MOST_QUESTIONS);
    if (is_wide(watch->target)) {
        if (all || now > watch->asked_at + ONLINE_INTERVAL)
            ask_for_online(watch, now, news);
        return cpu_mask_count(&news->added);
    }
    if (watch->covers_all || (!all && !questions))
        return false;
    map_free(&watch->ends[1]);
    watch->ends[1] = watch->ends[0];
    watch->ends[0] = (struct map){0};
    news->since = now;
    end_vanished(watch, now, news);
    ask_threads(watch, all ? SIZE_MAX : questions, now, news);
    watch->asked_at = now;
    if (!cpu_mask_count(&news->added))
        return false;
    /* The others may have widened as well. */
    ask_threads(watch, SIZE_MAX, now, news);
    if (++watch->widenings > MOST_WIDENINGS)
        news->added = without(online_cpus(), &watch->covered);
    cover(watch, &news->added);
    list_processes(watch, &news->pids);
    return true;
}
