/* One thread of another process, read through /proc many times a second. */
#pragma once

#include "arch/syscalls.h"
#include "elf/module.h"

/* The scheduler's totals. They are exact only while the thread is off its core. */
struct schedule {
    uint64_t running_ns, runnable_ns;
    uint64_t turns; /* times that it was given a core */
};

enum watch_file {
    WATCH_SCHEDULE,
    WATCH_CALL,
    WATCH_STAT,
    WATCH_FILE_COUNT,
};

struct watch {
    uint32_t pid, tid;
    int files[WATCH_FILE_COUNT];
    enum machine machine;     /* unknown until it is needed */
    struct schedule schedule; /* as last read */
    bool is_polled; /* the kernel keeps no schedule, so the owner does, and it is never read */
    struct call last_call; /* that it was seen blocked in */
    /* The last mappings that its stack pointer was found in: one that is taken for a stack, and one
     * that is not. */
    struct address_range stack, no_stack;
    bool wants_depth;    /* the walk ran off a copy, so even `no_stack` is worth copying whole */
    bool has_early_copy; /* of its script's frames, from the stop that it is in */
    uint64_t stack_top;  /* the first thread has no frames above this; 0 until it is needed */
    bool was_asked_for_go, is_go;
    uint64_t go_machine; /* the runtime's record of this thread, once it has been found */
};

/* gVisor keeps none. */
bool kernel_keeps_schedule(void);
/* For what a piece of the calling thread's work costs. */
uint64_t cost_clock_now(void);

struct watch watch_new(uint32_t pid, uint32_t tid);
/* Closes its files and forgets what an exec outdates. It may be used again. */
void watch_reset(struct watch *watch);

/* Reads a file as text. False, with errno set, when the thread is gone or may not be read. */
bool watch_read(struct watch *watch, enum watch_file file, char *text, size_t size);
bool watch_read_schedule(struct watch *watch);
/* Returns how many bytes could be read. */
size_t watch_read_memory(const struct watch *watch, uint64_t address, void *bytes, size_t size);
