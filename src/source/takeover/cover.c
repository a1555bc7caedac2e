#include "source/takeover/cover.h"

#include "base/memory.h"

void cover_free(struct cover *cover)
{
    map_for_each (entry, &cover->sampled)
        free(entry->pointer);
    map_free(&cover->sampled);
}

static bool holds(const struct stretch_of_thread *stretch, uint64_t time)
{
    return stretch && time >= stretch->from && time < stretch->until;
}

void cover_set_sampled(struct cover *cover, uint32_t tid, uint64_t now, bool begins)
{
    pthread_mutex_lock(&cover->lock);
    struct map_entry *entry = map_insert(&cover->sampled, tid);
    if (!entry->pointer)
        entry->pointer = xcalloc(2, sizeof(struct stretch_of_thread));
    struct stretch_of_thread *latest = entry->pointer;
    if (begins) {
        latest[1] = latest[0];
        latest[0] = (struct stretch_of_thread){tid, now, UINT64_MAX};
    } else {
        latest[0].until = now;
    }
    pthread_mutex_unlock(&cover->lock);
}

uint64_t cover_last_length(struct cover *cover, uint32_t tid)
{
    pthread_mutex_lock(&cover->lock);
    const struct stretch_of_thread *latest = map_pointer(&cover->sampled, tid);
    uint64_t length = latest ? latest->until - latest->from : 0;
    pthread_mutex_unlock(&cover->lock);
    return length;
}

bool cover_was_sampled(struct cover *cover, uint32_t tid, uint64_t time)
{
    pthread_mutex_lock(&cover->lock);
    const struct stretch_of_thread *latest = map_pointer(&cover->sampled, tid);
    bool was = latest && (holds(&latest[0], time) || holds(&latest[1], time));
    pthread_mutex_unlock(&cover->lock);
    return was;
}

static struct stretch_of_thread *last_stop_before(struct cover *cover, uint32_t tid, uint64_t time)
{
    for (size_t age = 1; age <= LESSER(cover->stop_count, COVER_STOPS); age++) {
        struct stretch_of_thread *stop = &cover->stops[(cover->stop_count - age) % COVER_STOPS];
        if (stop->tid == tid && stop->from <= time)
            return stop;
    }
    return NULL;
}

void cover_set_stopped(struct cover *cover, uint32_t tid, uint64_t now, bool begins)
{
    pthread_mutex_lock(&cover->lock);
    struct stretch_of_thread *stop = begins ? NULL : last_stop_before(cover, tid, now);
    if (begins) {
        map_insert(&cover->sampled, tid); /* its first stop comes before its first sample */
        cover->stops[cover->stop_count++ % COVER_STOPS] =
            (struct stretch_of_thread){tid, now, UINT64_MAX};
    } else if (stop) {
        stop->until = LESSER(stop->until, now);
    }
    pthread_mutex_unlock(&cover->lock);
}

bool cover_was_stopped(struct cover *cover, uint32_t tid, uint64_t time)
{
    pthread_mutex_lock(&cover->lock);
    bool was = map_find(&cover->sampled, tid) && holds(last_stop_before(cover, tid, time), time);
    pthread_mutex_unlock(&cover->lock);
    return was;
}
