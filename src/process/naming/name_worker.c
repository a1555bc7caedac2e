#include "process/naming/name_worker.h"

#include "base/clock.h"
#include "process/naming/sites.h"
#include "symbols/download.h"

#include <pthread.h>
#include <signal.h>

struct name_worker {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct name_batch *asked, *answered;
    bool started, closing;
    pthread_t thread;

    struct kernel_symbols kernel; /* the thread's */
};

void name_batch_free(struct name_batch *batch)
{
    vector_for_each (job, &batch->jobs) {
        vector_free(&job->place.frames);
        vector_free(&job->place.kept_frames);
    }
    vector_free(&batch->jobs);
    strings_free(&batch->warnings);
    strings_free(&batch->kernel_names);
    free(batch);
}

static void answer_from_kernel(struct name_worker *worker, struct name_batch *batch,
                               struct name_job *job)
{
    char *name = kernel_name_at(&worker->kernel, job->address);
    vector_push(&batch->kernel_names, name);
    vector_push(&job->place.frames, (struct source_frame){.function.name = name});
}

static struct source_frames copy_of(struct source_frames frames)
{
    frames.capacity = frames.count;
    frames.items = frames.count ? xmemdup(frames.items, frames.count * sizeof *frames.items) : NULL;
    return frames;
}

static void answer_from_file(struct name_batch *batch, struct name_job *job)
{
    struct loaded_module *module = job->module;
    if (!module->namers)
        module->namers = symbolizer_new(module->elf);
    job->place =
        *(job->is_call ? symbolizer_call_place : symbolizer_place)(module->namers, job->address);
    job->place.frames = copy_of(job->place.frames);
    job->place.kept_frames = copy_of(job->place.kept_frames);
    for (char *warning; (warning = symbolizer_take_warning(module->namers));)
        vector_push(&batch->warnings, warning);
}

static bool has_changed(const struct loaded_module *module)
{
    return module->elf && elf_module_changed(module->elf);
}

/* The file is checked after it was read too, since it may change meanwhile. */
static void answer_module(struct name_worker *worker, struct name_batch *batch,
                          struct name_job *first, struct name_job *end)
{
    const struct loaded_module *module = first->module;
    bool changed = has_changed(module);
    for (struct name_job *job = first; job < end && !changed; job++) {
        if (module->elf)
            answer_from_file(batch, job);
        else
            answer_from_kernel(worker, batch, job);
    }
    if (!has_changed(module))
        return;
    vector_push(&batch->warnings,
                xformat("%s was overwritten during the run, so some of its code has no names",
                        module->path));
    for (struct name_job *job = first; job < end; job++)
        job->place.frames.count = 0;
}

static int compare_jobs(const void *left, const void *right)
{
    const struct name_job *a = left, *b = right;
    int order = COMPARE(a->module->row, b->module->row);
    return order ? order : COMPARE(a->address, b->address);
}

static void answer(struct name_worker *worker, struct name_batch *batch)
{
    vector_sort(&batch->jobs, compare_jobs);
    struct name_job *all = batch->jobs.items;
    for (size_t first = 0, end = 0; first < batch->jobs.count; first = end) {
        while (end < batch->jobs.count && all[end].module == all[first].module)
            end++;
        answer_module(worker, batch, all + first, all + end);
    }
}

static void put(struct name_worker *worker, struct name_batch **list, struct name_batch *batch)
{
    pthread_mutex_lock(&worker->lock);
    batch->next = *list;
    *list = batch;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

static struct name_batch *pop(struct name_batch **list)
{
    struct name_batch *batch = *list;
    if (batch)
        *list = batch->next;
    return batch;
}

static void *work(void *context)
{
    struct name_worker *worker = context;
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        while (!worker->asked && !worker->closing)
            pthread_cond_wait(&worker->changed, &worker->lock);
        struct name_batch *batch = worker->closing ? NULL : pop(&worker->asked);
        pthread_mutex_unlock(&worker->lock);
        if (!batch)
            return NULL;
        answer(worker, batch);
        put(worker, &worker->answered, batch);
    }
}

struct name_worker *name_worker_new(void)
{
    struct name_worker *worker = xmalloc(sizeof *worker);
    *worker = (struct name_worker){.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER,
                                   .kernel.path = KERNEL_SYMBOLS_PATH};
    return worker;
}

void name_worker_free(struct name_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->closing = true;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    if (worker->started)
        pthread_join(worker->thread, NULL);
    download_report_failure();
    while (worker->asked)
        name_batch_free(pop(&worker->asked));
    while (worker->answered)
        name_batch_free(pop(&worker->answered));
    kernel_symbols_free(&worker->kernel);
    free(worker);
}

/* SIGBUS stays open: it is how a mapped file that was cut short is noticed. */
static bool start(struct name_worker *worker)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    worker->started = !pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return worker->started;
}

void name_worker_submit(struct name_worker *worker, struct name_batch *batch)
{
    bool threaded = worker->started || start(worker);
    if (!threaded)
        answer(worker, batch);
    put(worker, threaded ? &worker->asked : &worker->answered, batch);
}

struct name_batch *name_worker_take(struct name_worker *worker, uint64_t wait_ns)
{
    pthread_mutex_lock(&worker->lock);
    if (!worker->answered && wait_ns) {
        struct timespec deadline = clock_timespec(clock_now() + wait_ns);
        pthread_cond_clockwait(&worker->changed, &worker->lock, CLOCK_MONOTONIC, &deadline);
    }
    struct name_batch *batch = pop(&worker->answered);
    pthread_mutex_unlock(&worker->lock);
    return batch;
}
