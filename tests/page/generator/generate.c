/* Writes a random recording, for the viewer's tests and its benchmark.
 *
 *     generate-recording FILE SEED SAMPLES THREADS FUNCTIONS
 *
 * Each thread wanders through a call graph with recursion and inlining, running and waiting in
 * turn. With a seed that is odd, there are also frames, tasks, counters and locks, and
 * the samples differ in weight. */
#include "base/random.h"
#include "store/file/writer.h"
#include "store/rows.h"
#include "store/tables/locks/contention.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/waits/span.h"
#include "store/tables/waits/wakeup.h"

#include <math.h>

enum {
    CALLS_A_FUNCTION = 6,
    INSTRUCTIONS_A_FUNCTION = 24,
    DEEPEST = 40,
    MEAN_BURST = 40,
};

struct generator {
    struct store *store;
    struct random random;
    uint32_t functions, threads;
    bool has_extras;
    function_id first_function;
    lock_id lock;
};

/* Low numbers are the likelier, as a few functions and calls take most of any program's time. */
static uint32_t skewed(struct generator *generator, uint32_t limit)
{
    return (uint32_t)(pow(random_fraction(&generator->random), 3) * limit);
}

static void add_functions(struct generator *generator)
{
    struct store *store = generator->store;
    for (uint32_t i = 0; i < generator->functions; i++) {
        AUTO_FREE char *path = xformat("/nowhere/libpart%u.so", i % 5);
        AUTO_FREE char *name =
            i % 3 ? xformat("step_%u", i) : xformat("space::Widget<int, %u>::update(double*)", i);
        module_id module = module_intern(store, &(struct module){.path = text_intern(store, path)});
        function_id id = function_add(
            store, &(struct function){.name = text_intern(store, name), .module = module});
        generator->first_function = i ? generator->first_function : id;
    }
}

/* Every fourth place lies in a function that was inlined there. */
static location_id place_in(struct generator *generator, uint32_t index, uint32_t place,
                            bool is_call)
{
    struct store *store = generator->store;
    function_id function = generator->first_function + index;
    site_id site = site_intern(store, &(struct site){.function = function, .line = place + 1});
    if (place % 4 == 3)
        site = site_intern(store,
                           &(struct site){.function = generator->first_function +
                                                      (index * 7 + place) % generator->functions,
                                          .line = 1,
                                          .inlined_at = site});
    return location_intern(store,
                           &(struct location){.address = 4096 * (index + 1ULL) + 8ULL * place,
                                              .module = function_at(store, function)->module,
                                              .site = site,
                                              .is_call = is_call});
}

static stack_id random_stack(struct generator *generator)
{
    struct store *store = generator->store;
    stack_id stack = 0;
    uint32_t index = 0;
    if (!random_below(&generator->random, 200))
        stack = stack_push(store, 0, location_of_marker(store, MARKER_TRUNCATED));
    for (int depth = 0; depth < DEEPEST && (depth < 6 || random_below(&generator->random, 8));
         depth++) {
        /* Most functions spend nearly all of their time in one callee. */
        uint32_t call = hash_mix(1, index) % 3 ? 0 : skewed(generator, CALLS_A_FUNCTION);
        stack = stack_push(store, stack, place_in(generator, index, call, true));
        index = (uint32_t)((call ? hash_mix(hash_mix(0, index), call) : index + 1) %
                           generator->functions);
    }
    uint32_t place = CALLS_A_FUNCTION + skewed(generator, INSTRUCTIONS_A_FUNCTION);
    return stack_push(store, stack, place_in(generator, index, place, false));
}

static void add_event(struct generator *generator, struct sample sample, const char *name,
                      uint64_t period)
{
    struct store *store = generator->store;
    sample.measure =
        measure_of_metric(store, metric_named(store, name, UNIT_COUNT, QUALITY_SAMPLED));
    sample.weight = period;
    sample_add(store, &sample);
}

/* Returns when it ends. */
static uint64_t add_burst(struct generator *generator, thread_id thread, uint64_t start,
                          uint64_t samples)
{
    struct store *store = generator->store;
    uint64_t time = start;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t period = MILLISECOND / 2 + random_below(&generator->random, MILLISECOND);
        /* As with the perf source, the gaps are random and each sample stands for their mean. */
        uint64_t weight = generator->has_extras ? period : MILLISECOND;
        struct sample sample = {time += period,        weight, thread, random_stack(generator),
                                measure_of_cpu(store), 1};
        sample_add(store, &sample);
        if (generator->has_extras) {
            add_event(generator, sample, "cycles", 3 * period);
            add_event(generator, sample, "instructions",
                      period * (1 + stack_at(store, sample.stack)->location % 3));
        }
    }
    span_add(store, &(struct span){start, time - start, time - start, 0, thread});
    if (generator->has_extras)
        marked_task_add(store, &(struct marked_task){
                                   start, (time - start) / 2, thread,
                                   text_intern(store, samples % 2 ? "load" : "save"), .depth = 0});
    return time;
}

static uint64_t add_wait(struct generator *generator, thread_id thread, uint64_t start)
{
    static const enum wait_kind kinds[] = {WAIT_LOCK, WAIT_RUNNABLE, WAIT_SLEEP, WAIT_FILE};
    struct store *store = generator->store;
    enum wait_kind kind = kinds[random_below(&generator->random, LENGTH(kinds))];
    uint64_t length = 1 + random_below(&generator->random, 30 * MILLISECOND);
    stack_id stack = random_stack(generator);
    measure_id measure = measure_of_wait(store, kind, kind == WAIT_LOCK ? "table_lock" : "",
                                         kind == WAIT_LOCK ? 64 : 0);
    sample_add(store, &(struct sample){start, length, thread, stack, measure, 0});
    span_add(store, &(struct span){start, length, 0, kind == WAIT_RUNNABLE ? length : 0, thread});
    thread_id other = 1 + (thread_id)random_below(&generator->random, generator->threads);
    if (kind == WAIT_LOCK)
        wakeup_add(store, &(struct wakeup){start + length, other, thread});
    if (kind == WAIT_LOCK && generator->lock && thread_at(store, thread)->process == 1) {
        contention_add(store, &(struct contention){start + length, length, generator->lock, thread,
                                                   stack, false});
        contention_add(store, &(struct contention){start + length, length, generator->lock, other,
                                                   random_stack(generator), true});
        struct lock *lock = lock_edit(store, generator->lock);
        lock->waits++;
        lock->wait_ns += length;
        lock->longest_ns = GREATER(lock->longest_ns, length);
    }
    return start + length;
}

static void add_life(struct generator *generator, thread_id thread, uint64_t samples)
{
    uint64_t time = 0, running = 0;
    while (samples) {
        uint64_t burst = 1 + random_below(&generator->random, LESSER(2ULL * MEAN_BURST, samples));
        uint64_t end = add_burst(generator, thread, time, burst);
        running += end - time;
        time = add_wait(generator, thread, end);
        samples -= burst;
    }
    struct thread *row = thread_edit(generator->store, thread);
    row->end_ns = time;
    row->running_ns = running;
    row->blocked_ns = time - running;
    struct run *run = run_edit(generator->store, 1);
    run->wall_ns = GREATER(run->wall_ns, time);
    run->cpu_ns += running;
}

static void add_frames(struct generator *generator)
{
    struct store *store = generator->store;
    for (uint64_t time = 0, length; time < run_at(store, 1)->wall_ns; time += length + 77) {
        length = 5 * MILLISECOND + 1001ULL * skewed(generator, 30000);
        marked_frame_add(
            store, &(struct marked_frame){time, length, 1, .name = text_intern(store, "tick")});
    }
}

static void generate(struct generator *generator, uint64_t samples)
{
    struct store *store = generator->store;
    run_id run = run_add(store, &(struct run){.command = text_intern(store, "generated"),
                                              .source = text_intern(store, "perf"),
                                              .frequency = 1000,
                                              .cores = generator->threads,
                                              .has_times = true,
                                              .has_waits = true,
                                              .finished = true});
    add_functions(generator);
    for (uint32_t pid = 100; pid <= 200; pid += 100)
        process_add(store, &(struct process){
                               .run = run, .pid = pid, .name = text_intern(store, "generated")});
    for (uint32_t i = 0; i < generator->threads; i++)
        thread_add(store, &(struct thread){.process = i % 4 == 3 ? 2 : 1,
                                           .tid = 1000 + i,
                                           .name = text_intern(store, "worker")});
    if (generator->has_extras)
        generator->lock =
            lock_add(store, &(struct lock){.process = 1,
                                           .kind = LOCK_MUTEX,
                                           .address = 64,
                                           .symbol = text_intern(store, "table_lock")});
    for (thread_id thread = 1; thread <= generator->threads; thread++)
        add_life(generator, thread, samples / generator->threads);
    if (generator->has_extras)
        add_frames(generator);
}

int main(int count, char **arguments)
{
    if (count != 6)
        return error_report(
            error_new("usage: generate-recording FILE SEED SAMPLES THREADS FUNCTIONS"), 2);
    AUTO(auto_store) struct store *store = store_new();
    uint64_t seed = strtoull(arguments[2], NULL, 10);
    struct generator generator = {
        .store = store,
        .random = {seed},
        .threads = (uint32_t)strtoul(arguments[4], NULL, 10),
        .functions = (uint32_t)strtoul(arguments[5], NULL, 10),
        .has_extras = seed % 2,
    };
    generate(&generator, strtoull(arguments[3], NULL, 10));
    struct error *error = store_save_over(store, arguments[1]);
    return error ? error_report(error, 2) : 0;
}
