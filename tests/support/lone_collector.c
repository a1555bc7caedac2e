#include "support/lone_collector.h"

#include "base/clock.h"

static uint64_t run_time(const struct collector_host *host, uint64_t monotonic)
{
    return monotonic - ((const struct lone_collector *)host)->start;
}

static const struct address_space *no_mappings(const struct collector_host *host, uint32_t pid)
{
    (void)host, (void)pid;
    return NULL;
}

static bool is_paused(const struct collector_host *host)
{
    return ((const struct lone_collector *)host)->paused;
}

static void set_paused(struct collector_host *host, bool paused, uint64_t monotonic)
{
    (void)monotonic;
    ((struct lone_collector *)host)->paused = paused;
}

static uint64_t event_time(const struct collector_host *host __attribute__((unused)))
{
    return clock_now();
}

struct error *lone_collector_open(struct lone_collector *lone, struct collector_use use)
{
    static const struct collector_host_ops ops = {.time = run_time,
                                                  .address_space = no_mappings,
                                                  .is_paused = is_paused,
                                                  .set_paused = set_paused,
                                                  .event_time = event_time};
    *lone = (struct lone_collector){.hooks = use.hooks, .start = clock_now()};
    struct collector_host *host = &lone->host;
    *host = (struct collector_host){&ops, store_new(), .queue = event_queue_new(),
                                    .target = TARGET_LAUNCHED};
    host->run = run_add(host->store, &(struct run){0});
    host->modules = modules_new(host->store, host->run, MODULES_LIVE);
    host->stacks = stacks_new(host->store, host->modules);
    return use.hooks->open(host, use.options, &lone->state);
}

void lone_collector_close(struct lone_collector *lone)
{
    if (lone->state)
        lone->hooks->close(lone->state);
    collector_requests_free(&lone->host.requests);
    event_queue_free(lone->host.queue);
    stacks_free(lone->host.stacks);
    modules_free(lone->host.modules);
    store_free(lone->host.store);
}

thread_id lone_collector_exec(struct lone_collector *lone, uint32_t pid)
{
    struct store *store = lone->host.store;
    process_id process = process_add(store, &(struct process){.run = lone->host.run, .pid = pid});
    thread_id thread = thread_add(store, &(struct thread){.process = process, .tid = pid});
    AUTO_FREE struct event *exec = event_new_named(EVENT_EXEC, pid, pid, lone->start, "program");
    lone->hooks->event(lone->state, exec, &(struct event_place){.thread = thread});
    return thread;
}

void lone_collector_tick(struct lone_collector *lone)
{
    struct event_queue *queue = lone->host.queue;
    lone->hooks->tick(lone->state);
    event_queue_advance(queue, UINT64_MAX);
    event_queue_limit(queue, UINT64_MAX);
    for (struct event *event; (event = event_queue_take(queue)); free(event))
        lone->hooks->event(lone->state, event, &(struct event_place){0});
}
