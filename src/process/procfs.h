/* What /proc says about a running process. Its first thread may have exited already. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "process/events/queue.h"

struct ids VECTOR(uint32_t);

/* These append, and append nothing for a process that is gone. */
void procfs_processes(struct ids *pids);
void procfs_threads(uint32_t pid, struct ids *tids); /* without those that have exited */
void procfs_children(uint32_t pid, struct ids *pids);

enum {
    PF_FORKNOEXEC = 0x40 /* in `flags` below: it has not called exec since its fork */
};

/* The fields of a stat file that dwell uses; see proc(5). Times are in clock ticks. */
struct procfs_stat {
    char name[64];
    char state; /* such as R, S, T or Z */
    uint32_t session;
    uint64_t flags;       /* the kernel's PF_ bits */
    uint64_t start_ticks; /* since boot */
    /* These two are 0 for a process that may not be traced. */
    uint64_t start_stack;
    uint32_t exit_code; /* of a zombie, as waitpid() would give it */
    struct procfs_costs {
        uint64_t minor_faults, major_faults, user_ticks, system_ticks;
    } own, children; /* those that it has waited for */
};

bool procfs_parse_stat(const char *text, struct procfs_stat *stat);
/* Of one thread, or of the whole process when `tid` is 0. False when it is gone. */
bool procfs_read_stat(uint32_t pid, uint32_t tid, struct procfs_stat *stat);

/* In a text of "label: value" lines, such as status, io or fdinfo: where the value starts, or NULL.
 * The text may be NULL. */
const char *procfs_field(const char *text, const char *label);
/* The number that opens that value, or 0. */
uint64_t procfs_field_number(const char *text, const char *label, int base);

bool procfs_leader_has_exited(uint32_t pid);
/* A thread that the kernel runs within a process, as for io_uring. It has no user code, and would
 * cut its transfers short for a stop. */
bool procfs_is_kernel_worker(uint32_t pid, uint32_t tid);

/* A field of a thread's status file, such as "Tgid" or "SigCgt", or NULL. The caller frees it. */
char *procfs_status_text(uint32_t tid, const char *field);
/* The decimal number that opens it, or -1. */
long procfs_status_number(uint32_t tid, const char *field);
/* A thread's id as it sees it itself, in its own PID namespace. */
uint32_t procfs_innermost_id(uint32_t tid);

void procfs_push_thread(struct event_queue *queue, uint32_t pid, uint32_t tid, uint64_t time);
/* An EVENT_MAP for each executable mapping. False when they cannot be read. */
bool procfs_push_maps(struct event_queue *queue, uint32_t pid, uint64_t time);
/* An EVENT_FOUND for each thread, and then the mappings. */
bool procfs_push_process(struct event_queue *queue, uint32_t pid, uint64_t time);

struct maps_line {
    struct map_event map; /* its path points into the line */
    bool readable, executable, shared;
};

/* The text of a process's maps, read through `tid` or else any live thread, or NULL. */
char *procfs_read_maps(uint32_t pid, uint32_t tid);
bool procfs_parse_maps_line(const char *line, struct maps_line *parsed);

/* For a map by pid or tid that nothing tells of exits. Each time that it has doubled since it had
 * `*left` entries, removes those of tasks that have gone, and with `frees` what they point to. */
void procfs_forget_ended(struct map *by_id, size_t *left, bool frees);
