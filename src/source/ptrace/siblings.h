/* Keeps a signal that a process ignores from cutting short a call of one of its threads.
 *
 * The kernel drops such a signal unless the thread that it is addressed to is traced: the first
 * thread, or for SIGCHLD the child's parent. If that one stands in a stop, a sibling is woken. Its
 * call is mended when it stops, so it has to be traced. But it stops only if it takes the signal
 * before another thread does, or if its call is watched. */
#pragma once

#include <stdbool.h>

struct tracer;
struct traced_thread;

/* For a tracer that does not follow, before it attaches to a thread. Attaches to the siblings too
 * where that is needed, which does not wake them. False if the thread must not be stopped. */
bool siblings_attach(struct tracer *tracer, struct traced_thread *thread);
/* Whether such a sibling is to stay attached. */
bool siblings_keep(const struct traced_thread *thread);

/* Before a thread is resumed. If it may take a signal, those that this may have woken are stopped.
 */
void siblings_stop_woken(struct tracer *tracer, struct traced_thread *stopped);
/* A thread is stopped for an ignored signal, and more may follow. */
void siblings_note_signal(struct tracer *tracer, struct traced_thread *stopped, int signal);
/* For a thread that has been blocked for a while. Has its call watched if any signal would make
 * that fail, and the first thread is being stopped. */
void siblings_watch_long_wait(struct tracer *tracer, struct traced_thread *thread);
/* Has the next calls of all its process's threads watched. */
void siblings_expect_signals(struct tracer *tracer, struct traced_thread *stopped);
/* At a signal that may turn out to be ignored. */
void siblings_doubt_calls(struct tracer *tracer, struct traced_thread *stopped);
