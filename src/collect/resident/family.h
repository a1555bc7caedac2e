/* The processes that the watcher follows, and what they share. */
#pragma once

#include "collect/resident/oom.h"
#include "collect/resident/scan.h"

struct watched_process {
    struct resident_reading now;
    struct resident_reading scanned; /* at the last scan, if `is_scanned` */
    uint64_t inherited;              /* anonymous bytes that a fork gave it */
    /* What its sizes suggest that it shares of files and shared memory: now, and at that scan. */
    uint64_t overlap, scanned_overlap;
    uint64_t greatest_scanned;
    struct memory_cgroup *cgroup;
    uint64_t cgroup_found_at_bytes;
    bool is_scanned;
    bool has_agent;  /* by that scan */
    bool is_skipped; /* its memory is its parent's, or still that of dwell's launcher */
};

struct process_family {
    struct VECTOR(struct watched_process) members; /* the oldest first */
    struct map pids;
    struct memory_cgroups cgroups;
    uint32_t launched;
    bool wants_faults;
};

struct resident_news {
    struct resident_reading reading;
    uint64_t limit_bytes;  /* of its cgroup, or 0 */
    bool follows_oom_kill; /* it has gone, just as its cgroup counted a kill */
};

struct resident_news_list VECTOR(struct resident_news);

void family_free(struct process_family *family);
void family_add(struct process_family *family, uint32_t pid);
/* For a pid that the program gave: adds it only if it descends from a member. */
void family_add_descendant(struct process_family *family, uint32_t pid);
/* Of the first members, if they have few threads: each thread has its own list. */
void family_add_children(struct process_family *family);
/* Reads every member anew, and drops those that have gone. */
void family_read(struct process_family *family, struct resident_news_list *news);
void family_note_scan(struct process_family *family, const struct resident_scan *scan);
/* Whether each member will ask for a scan before it gives memory back or ends, as far as one can
 * tell: it has the agent, and is not about to be killed for its size. */
bool family_will_ask(const struct process_family *family);
/* No less than what a scan would find now. */
uint64_t family_most_bytes(const struct process_family *family);
