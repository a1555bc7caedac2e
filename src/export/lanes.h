/* What the formats with a time axis share: each thread's samples and marks in the order of time. */
#pragma once

#include "query/sums/tree.h"

struct moment {
    uint64_t time_ns; /* on the axis of all runs */
    double weight;
    uint32_t node; /* in the lanes' tree; 0 when every frame is hidden */
    measure_id measure;
};

struct moments VECTOR(struct moment);

/* A task or a frame that the program marked. */
struct stretch {
    uint64_t start_ns, length_ns;
    text_id name;
    uint32_t depth;
};

struct stretches VECTOR(struct stretch);

struct lane {
    const struct thread *thread;
    const struct process *process;
    /* The real ids, unless one is unknown or was used before, as on another host. */
    uint32_t pid, tid;
    uint64_t origin_ns; /* where its run starts on the axis */
    struct moments samples, waits;
    struct stretches tasks, frames;
    double weight; /* of `samples` */
};

struct lanes {
    const struct store *store;
    struct VECTOR(struct lane) all; /* none is empty */
    struct call_tree tree;
    uint64_t start_unix_ns;
    bool has_times;
};

/* Above every id that the kernel or a lane can have. */
#define FIRST_FREE_TID (1u << 30)

/* `samples` holds those of the metric, and `waits` every wait, whatever the metric is. */
void lanes_build(struct lanes *lanes, const struct query *query, const struct query_metric *metric,
                 frame_key *key);
void lanes_free(struct lanes *lanes);

/* The command, where it is known. */
const char *lanes_title(const struct lanes *lanes);
/* Such as "app, rank 3", "worker" and "lock on table_mutex". The caller frees the first and last.
 */
char *lane_process_title(const struct lanes *lanes, const struct lane *lane);
const char *lane_thread_title(const struct lanes *lanes, const struct lane *lane);
char *wait_title(const struct store *store, measure_id id);

struct node_path VECTOR(uint32_t);
/* Replaces `path` with the nodes from the root's child down to `node`; for node 0, with itself. */
void lanes_path(const struct lanes *lanes, uint32_t node, struct node_path *path);
const char *lanes_node_name(const struct lanes *lanes, uint32_t node);
/* The innermost frames of a node, as "inner < outer". The caller frees it. */
char *lanes_node_callers(const struct lanes *lanes, uint32_t node);
