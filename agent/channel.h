/* The agent's way to the recorder. It holds no descriptor and no thread, takes no lock and never
 * allocates, so it is safe in a signal handler, in malloc and after fork. Once loaded it makes no
 * system call, since a program may forbid itself any. */
#pragma once

#include "collect/agent/area.h"
#include "mapped_array.h"

#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
/* This model needs no call into the loader, which could allocate. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* NULL when no recorder listens. Its locks and data are reached only through mapped arrays. */
extern struct agent_area *area;
extern struct mapped_array channel_locks;

/* What pthread_atfork() calls. That is linked into each program, and is in no library. */
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *library);

/* Sets `area`, if a recorder listens. */
void channel_connect(void);
/* The bytes that the program could use at that time. */
uint64_t channel_memory_limit(void);
/* Gives back address space, for a program that may use only `limit` bytes. */
void channel_fit(uint64_t limit);

uint32_t channel_pid(void);
uint32_t channel_tid(void);
/* False in a child that was made without fork(), which must write nothing. */
bool channel_is_own(void);

enum {
    BACKLOG_FULL = 16
};

/* How much of the area waits to be read, from 0 to BACKLOG_FULL. */
unsigned channel_backlog(void);

/* Room for a record with `size` bytes after its header, or NULL when the area is full or this call
 * interrupted another. The caller sets its time, and then calls channel_commit(). */
struct agent_record *channel_reserve(enum agent_record_type type, size_t size);
void channel_commit(void);
/* For a lost record that others pair with: the thread's next record tells of the gap. */
void channel_note_gap(void);
