#include "analysis/whatif/cores.h"

#include "base/clock.h"

#include <math.h>

enum {
    /* The loads by which a thread chooses its core. One that has lately slept counts for less. */
    FITFUL_LOAD = 1,
    RESTED_LOAD = 4,
    STEADY_LOAD = 8,
    REST_NS = 16 * MILLISECOND,
    /* Where threads cannot be shared out evenly, those that have less change places this often. */
    ROTATION_NS = 250 * MILLISECOND,
};

struct replayed_core {
    struct due_heap queue; /* by `served` */
    double served;         /* the time that a thread which was always in the queue would have had */
    double at, due;        /* of `served`, and of its next event */
    size_t load;
};

struct core_user {
    uint32_t core, load;
    double ran_until, rested_until;
    double alone_at; /* when it last had a core to itself, or moved */
};

void cores_open(struct cores *cores, size_t count, size_t threads, double pull_ns)
{
    count = GREATER(LESSER(count, threads), 1);
    *cores = (struct cores){xcalloc(count, sizeof *cores->items), count,
                            xcalloc(threads + 1, sizeof *cores->users), .pull_ns = pull_ns};
    for (size_t i = 0; i <= threads; i++)
        cores->users[i].core = (uint32_t)(i % count);
}

void cores_close(struct cores *cores)
{
    for (size_t i = 0; i < cores->count; i++)
        vector_free(&cores->items[i].queue);
    free(cores->items);
    free(cores->users);
    vector_free(&cores->events);
}

void cores_fork(struct cores *cores, uint32_t parent, uint32_t child)
{
    if (parent)
        cores->users[child].core = cores->users[parent].core;
}

static void catch_up(struct replayed_core *core, double now)
{
    core->served += core->queue.count ? (now - core->at) / (double)core->queue.count : 0;
    core->at = now;
}

static void plan(struct cores *cores, struct replayed_core *core)
{
    core->due = core->at + (core->queue.count ? fmax(core->queue.items->at - core->served, 0) *
                                                    (double)core->queue.count
                                              : cores->pull_ns);
    due_push(&cores->events, core->due, (uint32_t)(core - cores->items));
}

static void enter(struct cores *cores, struct replayed_core *core, double now, uint32_t thread,
                  double length_ns)
{
    struct core_user *user = &cores->users[thread];
    if (!core->load || core != &cores->items[user->core] || user->alone_at == 0)
        user->alone_at = now;
    user->core = (uint32_t)(core - cores->items);
    catch_up(core, now);
    core->load += user->load;
    due_push(&core->queue, core->served + length_ns, thread);
    plan(cores, core);
}

void cores_run(struct cores *cores, double now, uint32_t thread, double length_ns,
               enum work_manner manner)
{
    struct core_user *user = &cores->users[thread];
    struct replayed_core *own = &cores->items[user->core], *best = own;
    bool rotates = user->load && (manner == WORK_POOLED || now > user->alone_at + ROTATION_NS);
    for (size_t i = 1; best->load && i < cores->count; i++) {
        struct replayed_core *other = &cores->items[(user->core + i) % cores->count];
        best = other->load < best->load + (rotates && best == own) ? other : best;
    }
    if (user->load && now > user->ran_until + (double)MILLISECOND / 4)
        user->rested_until = now + REST_NS;
    user->load = manner == WORK_FITFUL      ? FITFUL_LOAD
                 : now < user->rested_until ? RESTED_LOAD
                                            : STEADY_LOAD;
    enter(cores, best, now, thread, length_ns);
}

double cores_next(struct cores *cores)
{
    while (cores->events.count &&
           cores->events.items->at != cores->items[cores->events.items->id].due)
        due_pop(&cores->events);
    return cores->events.count ? cores->events.items->at : INFINITY;
}

static void pull(struct cores *cores, struct replayed_core *idle, double now)
{
    struct replayed_core *longest = idle;
    for (size_t i = 0; i < cores->count; i++)
        longest = cores->items[i].queue.count > longest->queue.count ? &cores->items[i] : longest;
    if (longest->queue.count < 2)
        return;
    catch_up(longest, now);
    struct due moved = longest->queue.items[--longest->queue.count];
    longest->load -= cores->users[moved.id].load;
    plan(cores, longest);
    enter(cores, idle, now, moved.id, moved.at - longest->served);
}

uint32_t cores_step(struct cores *cores)
{
    struct replayed_core *core = &cores->items[due_pop(&cores->events)];
    double now = core->due;
    core->due = -1;
    if (!core->queue.count) {
        pull(cores, core, now);
        return 0;
    }
    catch_up(core, now);
    uint32_t thread = due_pop(&core->queue);
    core->load -= cores->users[thread].load;
    cores->users[thread].ran_until = now;
    plan(cores, core);
    return thread;
}
