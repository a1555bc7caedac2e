/* What the kernel accounts for every program, with or without perf events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

enum usage_field {
    USAGE_USER_NS,
    USAGE_SYSTEM_NS,
    USAGE_CPU_NS,
    USAGE_PEAK_BYTES,
    USAGE_FAULTS,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_SWITCHES,
    USAGE_PREEMPTIONS,
    USAGE_READ_BYTES,
    USAGE_WRITTEN_BYTES,
    USAGE_READ_CALLS,
    USAGE_WRITE_CALLS,
    USAGE_DISK_READ_BYTES,
    USAGE_DISK_WRITTEN_BYTES,
    USAGE_FIELD_COUNT,
};

/* What is not known is NAN. */
struct usage {
    double of[USAGE_FIELD_COUNT];
};

enum {
    THREAD_NAME_SIZE = 16
};

struct usage usage_unknown(void);
/* `io` is the text of /proc/PID/io, or NULL. */
struct usage usage_of_ended_process(const struct rusage *rusage, const char *io);
/* With the children that it has reaped, and without switches, which only threads have. These two
 * return false for one that is gone. */
bool usage_of_process(uint32_t pid, struct usage *usage);
bool usage_of_thread(uint32_t pid, uint32_t tid, struct usage *usage, char name[THREAD_NAME_SIZE]);
/* Fills in the input and output, which that leaves unknown. */
void usage_read_thread_io(uint32_t pid, uint32_t tid, struct usage *usage);

/* Of peaks, a sum keeps the higher and a difference the later. */
void usage_add(struct usage *sum, const struct usage *more);
struct usage usage_since(const struct usage *now, const struct usage *before);
