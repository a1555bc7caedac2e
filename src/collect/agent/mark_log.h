/* Pairs the agent's begins and ends, and makes rows of frames, tasks and counters of them. */
#pragma once

#include "collect/agent/reader.h"
#include "store/tables/thread.h"

/* A zeroed log is empty. */
struct mark_log {
    struct map open_tasks;  /* by thread */
    struct map open_frames; /* by process and name */
    bool too_deep;
};

/* The message's times must be on the run's time line. What begins while `paused` is left out. */
void mark_log_add(struct mark_log *log, struct store *store, thread_id thread,
                  const struct agent_message *message, bool paused);
/* Ends the tasks that a thread leaves open. An open frame is no whole round, and is dropped. */
void mark_log_end_thread(struct mark_log *log, struct store *store, thread_id thread,
                         uint64_t time_ns);
void mark_log_end_all(struct mark_log *log, struct store *store, uint64_t time_ns);
/* Drops what a thread and its process have open, since the true ends may be among lost marks. */
void mark_log_note_gap(struct mark_log *log, const struct store *store, thread_id thread);
void mark_log_free(struct mark_log *log);

enum {
    DEEPEST_TASK = 4096
};
