#include "source/ptrace/time/workers.h"

#include "base/clock.h"
#include "process/procfs.h"

#include <sys/stat.h>

static bool is_known(const struct workers *workers, uint32_t tid)
{
    vector_for_each (worker, &workers->known)
        if (worker->watch.tid == tid)
            return true;
    return false;
}

static void add_worker(struct workers *workers, struct event_queue *queue, uint32_t tid)
{
    struct worker worker = {.watch = watch_new(workers->pid, tid)};
    const struct schedule *schedule = &worker.watch.schedule;
    /* It names itself when it first runs. */
    if (!watch_read_schedule(&worker.watch) || !schedule->turns) {
        watch_reset(&worker.watch);
        return;
    }
    uint64_t since = workers->searched_at ? workers->searched_at : clock_now();
    worker.accounting =
        accounting_open(since, workers->searched_at ? &(struct schedule){0} : schedule);
    procfs_push_thread(queue, workers->pid, tid, since);
    vector_push(&workers->known, worker);
}

void workers_search(struct workers *workers, struct event_queue *queue, const struct map *traced,
                    size_t traced_count)
{
    uint64_t now = clock_now();
    AUTO_FREE char *path = xformat("/proc/%u/task", workers->pid);
    AUTO(vector_free) struct ids tids = {0};
    struct stat folder;
    /* The folder has a link for each thread. */
    if (stat(path, &folder) == 0 && folder.st_nlink != 2 + traced_count + workers->known.count)
        procfs_threads(workers->pid, &tids);
    vector_for_each (tid, &tids)
        if (!map_find(traced, *tid) && !is_known(workers, *tid) &&
            procfs_is_kernel_worker(workers->pid, *tid))
            add_worker(workers, queue, *tid);
    workers->searched_at = now;
}

static bool push_time(struct worker *worker, struct event_queue *queue)
{
    const struct watch *watch = &worker->watch;
    if (watch->schedule.running_ns == worker->accounting.reported.running_ns)
        return false;
    event_queue_push(queue, accounting_settle_kernel(&worker->accounting, watch, clock_now()));
    return true;
}

static void end_worker(struct worker *worker, struct event_queue *queue)
{
    struct watch *watch = &worker->watch;
    event_queue_push(queue, event_new(EVENT_EXIT, watch->pid, watch->tid, clock_now(), 0));
    watch_reset(watch);
}

bool workers_visit(struct workers *workers, struct event_queue *queue, size_t most)
{
    bool any_ran = false;
    for (size_t left = LESSER(most, workers->known.count); left; left--) {
        struct worker *worker = &workers->known.items[workers->next++ % workers->known.count];
        if (watch_read_schedule(&worker->watch)) {
            any_ran |= push_time(worker, queue);
        } else {
            end_worker(worker, queue);
            *worker = workers->known.items[--workers->known.count];
        }
    }
    return any_ran;
}

void workers_skip(struct workers *workers)
{
    workers->searched_at = 0;
    vector_for_each (worker, &workers->known)
        if (watch_read_schedule(&worker->watch))
            worker->accounting = accounting_open(clock_now(), &worker->watch.schedule);
}

void workers_close(struct workers *workers, struct event_queue *queue)
{
    vector_for_each (worker, &workers->known)
        end_worker(worker, queue);
    vector_free(&workers->known);
}
