/* Offers the agent to a launched program, and records what it reports. Only --locks forces it in;
 * otherwise dwell.h or an ITT stub loads it, where the program has one. */
#include "base/clock.h"
#include "base/system/install.h"
#include "collect/agent/lock_log.h"
#include "collect/agent/mark_log.h"
#include "store/tables/property.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define ITT_VARIABLE "INTEL_LIBITTNOTIFY64"

struct agent {
    struct recorder *recorder;
    struct agent_reader *reader;
    int folder; /* the agent's; open only where LD_PRELOAD cannot hold its path */
    struct map threads;
    struct lock_log locks;
    struct mark_log marks;
    bool paused; /* as the program last said, or was last told */
    bool keeps_sampling, met_stranger;
};

static struct error *preload(struct agent *agent, const char *library)
{
    AUTO_FREE char *folder = xformat("%.*s", (int)(strrchr(library, '/') - library), library);
    AUTO_FREE char *choices = xformat("%s/" AGENT_PRELOAD_FOLDER, folder);
    if (access(choices, X_OK) != 0)
        return error_errno("cannot open %s", choices);
    /* The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them. */
    if (strpbrk(folder, " :$")) {
        if ((agent->folder = open(folder, O_PATH | O_CLOEXEC)) < 0)
            return error_errno("cannot open %s", folder);
        free(folder);
        folder = xformat("/proc/%d/fd/%d", getpid(), agent->folder);
    }
    AUTO_FREE char *path = xformat("%s/" AGENT_PRELOAD_PATH, folder);
    recorder_preload(agent->recorder, path);
    return NULL;
}

static struct error *offer(struct agent *agent)
{
    struct recorder *recorder = agent->recorder;
    bool locks = recorder_options(recorder)->locks;
    AUTO_FREE char *library = NULL;
    TRY(install_find_library(AGENT_LIBRARY, &library));
    TRY(agent_reader_open(locks, &agent->reader));
    agent->reader->area->paused = agent->paused = recorder_is_paused(recorder);
    agent->locks = (struct lock_log){
        .recorder = recorder, .area = agent->reader->area, .threads = &agent->threads};

    recorder_set_environment(recorder, AGENT_AREA_VARIABLE, agent->reader->description);
    recorder_set_environment(recorder, AGENT_LIBRARY_VARIABLE, library);
    recorder_set_environment(recorder, ITT_VARIABLE, library);
    if (!locks)
        return NULL;
    struct store *store = recorder_store(recorder);
    property_intern(store, &(struct property){.run = recorder_run(recorder),
                                              .name = text_intern(store, PROPERTY_LOCKS),
                                              .number = 1});
    return preload(agent, library);
}

static void close_agent(void *state)
{
    struct agent *agent = state;
    lock_log_free(&agent->locks);
    mark_log_free(&agent->marks);
    map_free(&agent->threads);
    agent_reader_close(agent->reader);
    auto_close(&agent->folder);
    free(agent);
}

static struct error *open_agent(struct recorder *recorder, void **state)
{
    const struct record_options *options = recorder_options(recorder);
    if (!options->command || !options->command[0])
        return options->locks ? error_new("--locks needs a program to start. Without it, locks and "
                                          "their waiters are still found, but not their holders")
                              : NULL;
    struct agent *agent =
        xmemdup(&(struct agent){.recorder = recorder, .folder = -1}, sizeof *agent);
    struct error *error = offer(agent);
    if (!error) {
        *state = agent;
        return NULL;
    }
    close_agent(agent);
    if (options->locks)
        return error_wrap(error, "--locks");
    run_warn(recorder_store(recorder), recorder_run(recorder),
             "Calls to dwell.h and ITT were not recorded: %s.", error->message);
    error_free(error);
    return NULL;
}

static void tick(void *state)
{
    struct agent *agent = state;
    struct agent_area *area = agent->reader->area;
    area->heartbeat_ns = clock_now();
    if (area->wants_samples && !agent->keeps_sampling) {
        recorder_keep_sampling(agent->recorder);
        area->samples_always = agent->keeps_sampling = true;
    }
    /* It was started or stopped from outside. */
    if (agent->paused != recorder_is_paused(agent->recorder))
        area->paused = agent->paused = !agent->paused;
    agent_reader_drain(agent->reader, recorder_queue(agent->recorder));
}

static void take_message(struct agent *agent, const struct event *event, thread_id thread,
                         struct agent_message *message)
{
    struct recorder *recorder = agent->recorder;
    if (message->after_gap)
        mark_log_note_gap(&agent->marks, recorder_store(recorder), thread);
    if (message->type == RECORD_START || message->type == RECORD_STOP) {
        agent->paused = message->type == RECORD_STOP;
        recorder_set_paused(recorder, agent->paused, message->time);
    } else if (message->type >= RECORD_LOCK_FIRST_USE) {
        lock_log_add(&agent->locks, event, thread, message);
    } else {
        message->time = recorder_time(recorder, message->time);
        message->begin = recorder_time(recorder, message->begin);
        message->end = recorder_time(recorder, message->end);
        mark_log_add(&agent->marks, recorder_store(recorder), thread, message,
                     recorder_is_paused(recorder));
    }
}

/* Only the source can vouch for a thread, so no record makes one up. */
static void take_records(struct agent *agent, const struct event *event)
{
    thread_id thread = (thread_id)map_value(&agent->threads, map_key_pair(event->pid, event->tid));
    agent->met_stranger |= !thread;
    struct cursor records = cursor_over(event->custom.data, event->custom.size);
    for (struct agent_message message = {0}; thread && agent_message_next(&records, &message);)
        take_message(agent, event, thread, &message);
}

/* Otherwise a task that seems open may only have lost its end. */
static bool has_all_marks(const struct agent *agent)
{
    return !agent->reader->area->lost_marks;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct agent *agent = state;
    if (event->type == EVENT_CUSTOM && event->custom.owner == agent->reader)
        take_records(agent, event);
    if (!place->thread || event->type == EVENT_SWITCH)
        return;
    map_insert(&agent->threads, map_key_pair(event->pid, event->tid))->value = place->thread;
    if ((event->type == EVENT_EXEC || event->type == EVENT_EXIT) && has_all_marks(agent))
        mark_log_end_thread(&agent->marks, recorder_store(agent->recorder), place->thread,
                            recorder_time(agent->recorder, event->time));
    if (event->type == EVENT_EXEC)
        lock_log_new_image(&agent->locks, event->pid);
}

static void warn_of_gaps(const struct agent *agent, struct store *store, run_id run)
{
    const struct agent_area *area = agent->reader->area;
    uint64_t marks = area->lost_marks, stacks = area->lost_stacks, waits = area->lost_locks;
    if (recorder_options(agent->recorder)->locks && !area->connections)
        run_warn(store, run,
                 "The agent was not loaded, so no holders of locks are known. It cannot enter "
                 "static, 32-bit or setuid programs, nor those on another C library than glibc.");
    if (agent->met_stranger)
        run_warn(store, run,
                 "Marks and locks of threads that dwell does not know were left out, as happens in "
                 "another PID namespace.");
    if (agent->marks.too_deep)
        run_warn(store, run, "Tasks nested more than %d deep were left out.", DEEPEST_TASK);
    if (agent->reader->damaged) {
        run_warn(store, run,
                 "The program wrote over the agent's memory, so frames, tasks and locks may be "
                 "missing or wrong.");
        return;
    }
    if (marks)
        run_warn(store, run, "%" PRIu64 " marks came too fast and were lost.", marks);
    if (stacks)
        run_warn(store, run, "%" PRIu64 " stacks of waiters and holders were lost.", stacks);
    if (waits)
        run_warn(store, run,
                 "%" PRIu64 " waits were not counted: the table of %d locks was full or busy.",
                 waits, AGENT_LOCKS);
}

static void finish(void *state)
{
    struct agent *agent = state;
    struct store *store = recorder_store(agent->recorder);
    /* A program that outlives the recording stops capturing stacks. */
    agent->reader->area->tracks_locks = false;
    agent->reader->area->samples_always = true;
    if (has_all_marks(agent))
        mark_log_end_all(&agent->marks, store, recorder_time(agent->recorder, clock_now()));
    lock_log_update(&agent->locks, true);
    warn_of_gaps(agent, store, recorder_run(agent->recorder));
}

static void flush(void *state, bool last)
{
    if (!last)
        lock_log_update(&((struct agent *)state)->locks, false);
}

static void keep_stacks(void *state, struct row_ids *kept)
{
    map_for_each (entry, &((struct agent *)state)->locks.first_uses)
        vector_push(kept, (stack_id)entry->value);
}

const struct collector collector_agent = {
    .open = open_agent,
    .tick = tick,
    .event = take_event,
    .finish = finish,
    .flush = flush,
    .keep_stacks = keep_stacks,
    .close = close_agent,
};
