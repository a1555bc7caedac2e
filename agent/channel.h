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

/* Gives back address space, for a program that may use only `limit` bytes. */
void channel_fit(uint64_t limit);

uint32_t channel_pid(void);
uint32_t channel_tid(void);

/* Room for a record with `size` bytes after its header, or NULL when the area is full or this call
 * interrupted another. The caller sets its time, and then calls channel_commit(). */
struct agent_record *channel_reserve(enum agent_record_type type, size_t size);
void channel_commit(void);
/* For a lost record that others pair with: the thread's next record tells of the gap. */
void channel_note_gap(void);
