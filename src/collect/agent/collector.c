#include "collect/agent/collector.h"

#include "base/clock.h"
#include "base/system/install.h"
#include "collect/agent/client.h"
#include "collect/agent/stack.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ITT_VARIABLE "INTEL_LIBITTNOTIFY64"

enum {
    BUSY_DRAIN = 256 << 10
};

static const struct agent_record_kind script_kind = {RECORD_SCRIPT_PIECE, TAIL_BYTES,
                                                     .is_about_process = true};
static const struct agent_record_kind piece_kind = {RECORD_STACK_PIECE, TAIL_BYTES,
                                                    .is_about_process = true};

struct open_client {
    const struct agent_client *hooks;
    void *state;
};

struct agent_collector {
    struct agent agent;
    struct VECTOR(struct open_client) clients;
    void *state_of_type[RECORD_TYPE_COUNT];
    struct stack_pieces pieces;
    size_t drained; /* bytes, at the last tick */
    int folder;     /* the agent's; open only where LD_PRELOAD cannot hold its path */
    bool keeps_sampling, met_unknown_thread;
};

void agent_set_paused(struct agent *agent, bool paused, uint64_t monotonic)
{
    agent->paused = paused;
    agent->host->ops->set_paused(agent->host, paused, monotonic);
}

uint64_t agent_lost_records(const struct agent *agent, const struct agent_record_kind *kinds)
{
    uint64_t lost = 0;
    for (; kinds->type; kinds++)
        lost += agent->reader->area->lost_records[kinds->type];
    return lost;
}

static struct error *preload(struct agent_collector *self, const char *library)
{
    AUTO_FREE char *folder = xformat("%.*s", (int)(strrchr(library, '/') - library), library);
    AUTO_FREE char *choices = xformat("%s/" AGENT_PRELOAD_FOLDER, folder);
    if (access(choices, X_OK) != 0)
        return error_errno("cannot open %s", choices);
    /* The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them. */
    if (strpbrk(folder, " :$")) {
        if ((self->folder = open(folder, O_PATH | O_CLOEXEC)) < 0)
            return error_errno("cannot open %s", folder);
        free(folder);
        folder = xformat("/proc/%d/fd/%d", getpid(), self->folder);
    }
    /* gVisor names no platform for a loader to go by, and runs no 32-bit programs. */
    struct utsname system;
    bool has_platform = getauxval(AT_PLATFORM) || uname(&system) != 0;
    AUTO_FREE char *path =
        has_platform ? xformat("%s/" AGENT_PRELOAD_PATH, folder)
                     : xformat("%s/" AGENT_PRELOAD_FOLDER "/before-libasan.so/%s/" AGENT_LIBRARY,
                               folder, system.machine);
    host_preload(self->agent.host, path);
    return NULL;
}

static void add_client(struct agent_collector *self, const struct agent_client *client)
{
    void *state = client->open(&self->agent, client->options);
    vector_push(&self->clients, (struct open_client){client, state});
    for (const struct agent_record_kind *kind = client->kinds; kind->type; kind++) {
        self->agent.reader->kinds[kind->type] = kind;
        self->state_of_type[kind->type] = state;
    }
}

static struct error *offer(struct agent_collector *self, bool forces)
{
    struct agent *agent = &self->agent;
    struct collector_host *host = agent->host;
    AUTO_FREE char *library = NULL;
    TRY(install_find_library(AGENT_LIBRARY, &library));
    TRY(agent_reader_open(&agent->reader));
    agent->reader->kinds[RECORD_STACK_PIECE] = &piece_kind;
    agent->reader->kinds[RECORD_SCRIPT_PIECE] = &script_kind;
    agent->reader->area->paused = agent->paused = host->ops->is_paused(host);

    host_set_environment(host, AGENT_AREA_VARIABLE, agent->reader->description);
    host_set_environment(host, AGENT_LIBRARY_VARIABLE, library);
    host_set_environment(host, ITT_VARIABLE, library);
    return forces ? preload(self, library) : NULL;
}

static void close_agent(void *state)
{
    struct agent_collector *self = state;
    vector_for_each (client, &self->clients)
        client->hooks->close(client->state);
    vector_free(&self->clients);
    map_free(&self->agent.threads);
    stack_pieces_free(&self->pieces);
    agent_reader_close(self->agent.reader);
    auto_close(&self->folder);
    free(self);
}

static const struct agent_client *forcing_client(const struct agent_client *const *clients)
{
    while (*clients && !(*clients)->forced_by)
        clients++;
    return *clients;
}

static struct error *open_agent(struct collector_host *host, const void *options, void **state)
{
    const struct agent_client *const *clients = ((const struct agent_options *)options)->clients;
    const struct agent_client *forcing = forcing_client(clients);
    if (host->target != TARGET_LAUNCHED)
        return forcing && forcing->without_launch ? error_new("%s", forcing->without_launch) : NULL;
    struct agent_collector *self =
        xmemdup(&(struct agent_collector){.agent.host = host, .folder = -1}, sizeof *self);
    struct error *error = offer(self, forcing);
    if (!error) {
        for (; *clients; clients++)
            add_client(self, *clients);
        *state = self;
        return NULL;
    }
    close_agent(self);
    if (forcing)
        return error_wrap(error, "%s", forcing->forced_by);
    run_warn(host->store, host->run, "Calls to dwell.h and ITT were not recorded: %s.",
             error->message);
    error_free(error);
    return NULL;
}

static void tick(void *state)
{
    struct agent_collector *self = state;
    struct agent *agent = &self->agent;
    struct collector_host *host = agent->host;
    struct agent_area *area = agent->reader->area;
    area->heartbeat_ns = clock_now();
    if (area->wants_samples && !self->keeps_sampling) {
        host->ops->keep_sampling(host);
        area->samples_always = self->keeps_sampling = true;
    }
    /* It was started or stopped from outside. */
    if (agent->paused != host->ops->is_paused(host))
        area->paused = agent->paused = !agent->paused;
    self->drained = agent_reader_drain(agent->reader, host->queue);
}

/* The recorder does not rest while the area fills this fast. */
static void caught_up(void *state)
{
    const struct agent_collector *self = state;
    if (self->drained >= BUSY_DRAIN)
        event_queue_wake(self->agent.host->queue);
}

static void take_message(struct agent_collector *self, struct agent_message *message)
{
    if (message->after_gap)
        vector_for_each (client, &self->clients)
            if (client->hooks->gap)
                client->hooks->gap(client->state, message);
    if (message->kind == &piece_kind || message->kind == &script_kind) {
        stack_pieces_add(&self->pieces, message);
        return;
    }
    message->stack = message->kind->tail == TAIL_STACK
                         ? agent_stack_unwind(self->agent.host, &self->pieces, message)
                         : 0;
    message->kind->take(self->state_of_type[message->kind->type], message);
}

/* Only the source can vouch for a thread, so no record makes one up. */
static void take_records(struct agent_collector *self, const struct event *event)
{
    thread_id thread = agent_thread(&self->agent, event->pid, event->tid);
    struct agent_message message = {.pid = event->pid, .tid = event->tid};
    struct cursor records = cursor_over(event->custom.data, event->custom.size);
    while (agent_message_next(self->agent.reader, &records, &message)) {
        message.thread = thread || !message.kind->is_about_process
                             ? thread
                             : agent_thread(&self->agent, event->pid, event->pid);
        self->met_unknown_thread |= !message.thread;
        if (message.thread)
            take_message(self, &message);
    }
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct agent_collector *self = state;
    if (event->type == EVENT_CUSTOM && event->custom.owner == self->agent.reader)
        take_records(self, event);
    if (!place->thread || event->type == EVENT_SWITCH)
        return;
    map_insert(&self->agent.threads, map_key_pair(event->pid, event->tid))->value = place->thread;
    if (event->type == EVENT_FORK && event->pid != event->fork.parent_pid)
        vector_for_each (client, &self->clients)
            if (client->hooks->forked)
                client->hooks->forked(client->state, event);
    if (event->type == EVENT_EXEC || event->type == EVENT_EXIT)
        vector_for_each (client, &self->clients)
            if (client->hooks->end_thread)
                client->hooks->end_thread(client->state, event, place->thread);
}

static void finish(void *state)
{
    struct agent_collector *self = state;
    const struct collector_host *host = self->agent.host;
    self->agent.reader->area->samples_always = true;
    if (self->met_unknown_thread)
        run_warn(host->store, host->run,
                 "Marks and locks of threads that dwell does not know were left out, as happens in "
                 "another PID namespace.");
    vector_for_each (client, &self->clients)
        if (client->hooks->finish)
            client->hooks->finish(client->state);
    if (self->agent.reader->damaged)
        run_warn(host->store, host->run,
                 "The program wrote over the agent's memory, so frames, tasks and locks may be "
                 "missing or wrong.");
}

static void flush(void *state, bool last)
{
    vector_for_each (client, &((struct agent_collector *)state)->clients)
        if (client->hooks->flush)
            client->hooks->flush(client->state, last);
}

static void keep_rows(void *state, struct live_rows *live)
{
    vector_for_each (client, &((struct agent_collector *)state)->clients)
        if (client->hooks->keep_rows)
            client->hooks->keep_rows(client->state, live);
}

static bool is_live_thread(void *live, struct map_entry *entry)
{
    return live_rows_has(live, &thread_schema, (thread_id)entry->value);
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct agent_collector *self = state;
    map_retain(&self->agent.threads, is_live_thread, (void *)live);
    vector_for_each (client, &self->clients)
        if (client->hooks->forget_rows)
            client->hooks->forget_rows(client->state, live);
}

const struct collector collector_agent = {
    .open = open_agent,
    .tick = tick,
    .event = take_event,
    .caught_up = caught_up,
    .finish = finish,
    .flush = flush,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_agent,
};
