/* A client of the agent is one feature's share of what the agent reports, such as locks or marks.
 * It lists its types of record. The agent's collector checks each record against that list, puts
 * it in time order, unwinds its stack, and calls the type's take(). */
#pragma once

#include "collect/agent/reader.h"
#include "collect/interface/collector.h"

/* What the clients of one run share. */
struct agent {
    struct collector_host *host;
    struct agent_reader *reader;
    struct map threads; /* rows, by pid and tid */
    bool paused;        /* as the program last said, or was last told */
};

/* Only `kinds`, open() and close() are required. The hooks that a struct collector has too are
 * called at the same times. */
struct agent_client {
    const struct agent_record_kind *kinds; /* up to one of type 0 */
    /* Where a client needs the agent in every program: the option that asked for it, for errors. */
    const char *forced_by;
    const char *without_launch; /* and the error for a program that runs already, if that is one */
    const void *options;        /* for open() */

    /* Returns the client's state. */
    void *(*open)(struct agent *agent, const void *options);
    /* The thread lost a record that others pair with, just before this one. */
    void (*gap)(void *state, const struct agent_message *message);
    /* An EVENT_FORK that made a process. */
    void (*forked)(void *state, const struct event *event);
    /* An EVENT_EXEC or an EVENT_EXIT: the thread's program is gone. */
    void (*end_thread)(void *state, const struct event *event, thread_id thread);
    void (*finish)(void *state);
    void (*flush)(void *state, bool last);
    void (*keep_rows)(void *state, struct live_rows *live);
    void (*forget_rows)(void *state, const struct live_rows *live);
    void (*close)(void *state);
};

/* 0 for a thread that the source has not seen. */
static inline thread_id agent_thread(const struct agent *agent, uint32_t pid, uint32_t tid)
{
    return (thread_id)map_value(&agent->threads, map_key_pair(pid, tid));
}

/* Starts or stops the recording on the program's word. */
void agent_set_paused(struct agent *agent, bool paused, uint64_t monotonic);
/* How many records of these kinds found no room. It means nothing once the reader is `damaged`. */
uint64_t agent_lost_records(const struct agent *agent, const struct agent_record_kind *kinds);
