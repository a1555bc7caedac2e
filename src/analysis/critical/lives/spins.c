/* Turns spinning in MPI and OpenMP into waits. */
#include "analysis/critical/lives/life.h"

#include "analysis/parallel/runtime_places.h"
#include "base/text/lines.h"
#include "store/profile/profile.h"

/* These calls of the runtimes do work of their own. */
static bool is_waiting_call(const char *name)
{
    static const char *const working[] = {
        "_next", "_dispatch_", "omp_get", "omp_set", "atomic",  "task_alloc", "_Init",
        "_init", "_Wtime",     "_File_",  "_Pack",   "_Unpack", "_Type_"};
    for (size_t i = 0; i < LENGTH(working); i++)
        if (strstr(name, working[i]))
            return false;
    return true;
}

/* The loader runs a library's initialisers. */
static bool is_called_by_loader(const struct store *store, const struct stack *stack)
{
    location_id caller = stack_at(store, stack->caller)->location;
    const char *module = function_module_name(store, location_outer_function(store, caller));
    return module && text_starts_with(module, "ld-");
}

void find_spinning_stacks(struct graph *graph, enum origin runtime, stack_id *mpi_calls)
{
    const struct store *store = graph->store;
    AUTO_FREE struct runtime_place *places = runtime_places(store, runtime);
    AUTO_FREE bool *inside = places ? xcalloc(stack_end(store), sizeof *inside) : NULL;
    for (stack_id id = 1; places && id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        graph->in_region[id] |= runtime == ORIGIN_OPENMP && places[id].entry;
        /* OpenMP calls the program back, and MPI calls its own plug-ins, which have any names. */
        inside[id] = runtime == ORIGIN_MPI ? places[id].entry : places[id].inside;
        if (inside[id] && runtime == ORIGIN_MPI)
            mpi_calls[id] = inside[stack->caller] ? mpi_calls[stack->caller] : id;
        if (inside[id] && inside[stack->caller])
            graph->spins[id] = graph->spins[stack->caller];
        else if (inside[id])
            graph->spins[id] = !is_called_by_loader(store, stack) &&
                               is_waiting_call(function_name(
                                   store, location_outer_function(store, stack->location)));
    }
}

/* Samples in a runtime, and the waits between them, that make one wait. */
struct open_spin {
    struct graph_wait wait;
    size_t samples;
    bool is_open, has_blocked, ends_in_sample;
};

static void close_spin(struct thread_life *life, struct open_spin *spin, uint64_t end_ns)
{
    if (spin->ends_in_sample)
        spin->wait.end_ns = end_ns;
    if (spin->is_open && (spin->has_blocked || spin->samples >= life->fewest_spins) &&
        spin->wait.end_ns > spin->wait.start_ns)
        vector_push(&life->long_waits, spin->wait);
    *spin = (struct open_spin){0};
}

/* OpenMP spins for a while and then blocks, in one wait. */
static void add_blocked_wait(const struct graph *graph, const stack_id *mpi_calls,
                             struct thread_life *life, struct open_spin *spin,
                             const struct graph_wait *wait)
{
    if (!graph->spins[wait->stack] || mpi_calls[wait->stack]) {
        close_spin(life, spin, wait->start_ns);
        vector_push(&life->long_waits, *wait);
        return;
    }
    struct graph_wait joined = *wait;
    joined.start_ns = spin->is_open ? spin->wait.start_ns : wait->start_ns;
    joined.spins = spin->wait.spins;
    *spin = (struct open_spin){joined, spin->samples, true, true, false};
}

/* Whether the samples that spin come in far fewer rows than chance would make of them. */
static bool spins_in_rows(const struct graph *graph, const struct graph_thread *own)
{
    double spinning = 0, rows = 0, all = (double)own->samples.count;
    bool spun = false;
    for (size_t i = 0; i < own->samples.count; i++) {
        bool spins = graph->spins[cpu_sample(graph->store, own, i)->stack];
        spinning += spins;
        rows += spins && !spun;
        spun = spins;
    }
    return 2 * rows * all < spinning * (all - spinning);
}

/* A spin begins and ends halfway between its samples and those of the work around it. */
void life_add_long_spins(const struct graph *graph, const stack_id *mpi_calls, thread_id thread,
                         struct thread_life *life)
{
    AUTO(vector_free) __typeof__(life->long_waits) blocked = life->long_waits;
    life->long_waits = (__typeof__(blocked)){0};
    const struct graph_thread *own = &graph->threads[thread];
    if (spins_in_rows(graph, own))
        life->fewest_spins /= 2;
    struct open_spin spin = {0};
    size_t next = 0;
    uint64_t before = own->start_ns;
    for (size_t i = 0; i < own->samples.count; i++) {
        const struct sample *sample = cpu_sample(graph->store, own, i);
        uint64_t taken = life_time(own, life, sample->time_ns);
        for (; next < blocked.count && blocked.items[next].start_ns <= taken; next++) {
            add_blocked_wait(graph, mpi_calls, life, &spin, &blocked.items[next]);
            before = blocked.items[next].end_ns;
        }
        if (!sample->count)
            continue;
        uint64_t time = GREATER(taken, before), halfway = before + (time - before) / 2;
        before = time;
        if (!graph->spins[sample->stack] || mpi_calls[sample->stack] != mpi_calls[spin.wait.stack])
            close_spin(life, &spin, halfway);
        if (!graph->spins[sample->stack])
            continue;
        if (!spin.is_open)
            spin.wait = (struct graph_wait){.start_ns = halfway, .thread = thread};
        if (!spin.has_blocked) {
            spin.wait.stack = sample->stack;
            spin.wait.measure = sample->measure;
        }
        spin.wait.end_ns = time;
        spin.wait.spins = spin.is_open = spin.ends_in_sample = true;
        spin.samples++;
    }
    for (; next < blocked.count; next++)
        add_blocked_wait(graph, mpi_calls, life, &spin, &blocked.items[next]);
    close_spin(life, &spin, before);
}
