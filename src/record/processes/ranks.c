#include "record/processes/collectors.h"

#include "job/rank.h"

static struct error *open_ranks(struct collector_host *host, const void *options, void **state)
{
    (void)options;
    *state = host;
    return NULL;
}

/* Helpers inherit a launcher's variables too, so only a process that loads MPI is asked. */
static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    (void)place;
    struct collector_host *host = state;
    struct store *store = host->store;
    if (event->type != EVENT_MAP || !strstr(event->map.path, "/libmpi"))
        return;
    thread_id first = host->ops->thread(host, event->pid, event->pid, event->time);
    process_id id = thread_at(store, first)->process;
    uint32_t rank;
    if (!process_at(store, id)->rank_from_one && rank_of_process(event->pid, &rank))
        process_edit(store, id)->rank_from_one = rank + 1;
}

const struct collector collector_ranks = {.open = open_ranks, .event = take_event};
