/* Kills for lack of memory. The kernel counts them for each cgroup, and names the victim only in
 * its log, which an ordinary user cannot read. */
#pragma once

#include "base/vector.h"

struct memory_cgroup {
    char *counter;        /* the file that has the line "oom_kill N" */
    uint64_t limit_bytes; /* the least of its own and those above it; 0 for none */
    uint64_t kills, machine_kills;
    uint64_t read_at, killed_at; /* when it was last refreshed, and last seen to kill */
    size_t users;
};

struct memory_cgroups VECTOR(struct memory_cgroup *);

void memory_cgroups_free(struct memory_cgroups *cgroups);
/* The one that a process is in, or one that stands for the machine. NULL when it is gone. It is
 * kept until each who got it has released it. */
struct memory_cgroup *memory_cgroup_of(struct memory_cgroups *cgroups, uint32_t pid);
/* NULL is allowed. */
void memory_cgroup_release(struct memory_cgroups *cgroups, struct memory_cgroup *cgroup);
/* Call it every so often, or an old kill is taken for a new one. */
void memory_cgroup_refresh(struct memory_cgroup *cgroup, uint64_t now);
bool memory_cgroup_has_just_killed(struct memory_cgroup *cgroup, uint64_t now);
