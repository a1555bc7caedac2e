/* libprofiler samples nothing itself: it starts dwell as a separate process and steers that.
 *
 * Apart from what runs at load, all of it is safe in a signal handler on a small stack. It takes no
 * lock but its own, allocates nothing, and keeps its large buffers static. */
#pragma once

#include "collect/gperftools/protocol.h"

#include <gperftools/profiler.h>
#include <stddef.h>
#include <sys/types.h>

/* text.c: these return false when the result does not fit, and then leave it cut. */
bool text_append(char *text, size_t size, const char *more);
bool text_append_number(char *text, size_t size, uint64_t number);
bool text_append_absolute(char *text, size_t size, const char *path);
void complain(const char *what, const char *detail);

/* old_glibc.c */
const char *describe_errno(int number);
/* Newer headers would rename the first to a symbol of glibc 2.38. The second is what
 * pthread_atfork() calls, which is in no shared library. */
long plain_strtol(const char *text, char **end, int base) __asm__("strtol");
int register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                    void *library) __asm__("__register_atfork");

/* profile.c */
void profile_prepare(const struct profiler_session *settings);
/* Takes up the profile that was running before an exec. Returns its path, or NULL. */
const char *profile_resume(void);

/* spawn.c */
void spawn_prepare(void);
/* Returns false, having said why. A recorder that is `quiet` has no standard error. */
bool spawn_recorder(int listener, int output, bool quiet);
/* Tidies up after a recorder that has ended. */
void spawn_collect(void);

/* link.c: the socket is named after the process. */
void link_name_socket(void);
int link_listen(void);
/* Returns the connection on which the reply will come, or -1. `session` may be NULL. */
int link_send(const struct profiler_request *request, const struct profiler_session *session);
/* Closes the connection. False when there is no recorder. `reply` may be NULL. */
bool link_receive(int connection, struct profiler_session *reply);

/* filter.c */
void filter_prepare(int signal);
bool filter_start(const struct ProfilerOptions *options, unsigned frequency);
void filter_stop(void);

/* context.c: sets `machine` and `registers`. */
void context_read(const void *ucontext, struct profiler_request *request);
