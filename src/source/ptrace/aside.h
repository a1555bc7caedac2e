/* Steps aside for a process that has to be untraced: one that the program wants to trace itself, or
 * one that executes a setuid file. What it does from then on is not sampled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tracer;
struct traced_thread;

/* A thread that waits at the entry of a call until a process is untraced. */
struct held_call {
    uint32_t tid, wanted_pid;
    uint64_t until;
};

/* These four decide whose calls are watched. */
void aside_at_launch(struct tracer *tracer, struct traced_thread *thread);
void aside_at_attach(struct tracer *tracer, struct traced_thread *thread);
void aside_inherit(struct tracer *tracer, struct traced_thread *thread, uint32_t parent_pid);
void aside_at_exec(struct tracer *tracer, struct traced_thread *thread);
/* At the entry of a call. If it returns true, the thread is held until aside_release_calls(). */
bool aside_at_call(struct tracer *tracer, struct traced_thread *thread);
void aside_release_calls(struct tracer *tracer);
/* For a thread that makes a call which cannot be mended. */
void aside_from_calls(struct tracer *tracer, struct traced_thread *thread);
/* For a tracer that does not follow. */
bool aside_forbids_attaching(struct tracer *tracer, struct traced_thread *thread);
