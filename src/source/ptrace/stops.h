/* Answers the stops of traced threads, and ends them. A thread is always let go as soon as
 * possible, and whatever can be done afterwards is done afterwards. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct tracer;
struct traced_thread;

/* Handles the next stop or exit of a thread, or of any for -1, if there is one. */
bool stops_handle_next(struct tracer *tracer, pid_t chosen);
/* Ends a stop. stops_finish() follows, and may remove the thread. */
void stops_resume(struct tracer *tracer, struct traced_thread *thread, int signal);
void stops_finish(struct tracer *tracer, uint32_t tid);
/* Whether the thread stands in a stop that is yet to be handled. */
bool stops_is_waiting(const struct traced_thread *thread);
/* Asks for a stop that is not a sample, even of a thread that is blocked. */
void stops_disturb(struct traced_thread *thread);
/* Samples a thread that runs in a watched call, without a stop. */
void stops_sample_call(struct tracer *tracer, struct traced_thread *thread);
/* Ends the calls whose timeout has passed. Returns the next such time, or `due` if that is sooner.
 */
uint64_t stops_keep_deadlines(struct tracer *tracer, uint64_t due);
