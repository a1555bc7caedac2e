/* Follows the births, execs and deaths of traced threads. Each function named for a stop ends it.
 */
#pragma once

#include "source/ptrace/state.h"

/* At a fork, vfork or clone. */
void lifecycle_at_clone(struct tracer *tracer, struct traced_thread *parent);
/* For a new thread that has stopped before its parent told of it. NULL if it is not followed. */
struct traced_thread *lifecycle_adopt_early(struct tracer *tracer, uint32_t tid);
void lifecycle_at_exec(struct tracer *tracer, uint32_t pid);
/* For a tracer that does not follow, when the exec fell between its attaching and the stop. */
void lifecycle_leave_exec(struct tracer *tracer, uint32_t pid);
/* Reaps it. */
void lifecycle_at_death(struct tracer *tracer, pid_t tid);
