/* What the formats with a time axis share: a track for each thread, with its samples and marks in
 * the order of time. */
#pragma once

#include "query/sums/tree.h"

struct track_sample {
    uint64_t time_ns; /* on the axis of all runs */
    double weight;
    uint32_t node; /* in the tracks' tree; 0 when every frame is hidden */
    measure_id measure;
};

struct track_samples VECTOR(struct track_sample);

/* A task or a frame that the program marked. */
struct track_mark {
    uint64_t start_ns, length_ns;
    text_id name;
    uint32_t depth;
};

struct track_marks VECTOR(struct track_mark);

struct thread_track {
    const struct thread *thread;
    const struct process *process;
    /* The real ids, unless one is unknown or was used before, as on another host. */
    uint32_t pid, tid;
    uint64_t origin_ns; /* where its run starts on the axis */
    struct track_samples samples, waits;
    struct track_marks tasks, frames;
    double weight; /* of `samples` */
};

struct thread_tracks {
    const struct store *store;
    struct VECTOR(struct thread_track) all; /* none is empty */
    struct call_tree tree;
    uint64_t start_unix_ns;
    bool has_times;
};

/* Above every id that the kernel or a track can have. */
#define FIRST_FREE_TID (1u << 30)

/* `samples` holds those of the metric, and `waits` every wait, whatever the metric is. */
void tracks_build(struct thread_tracks *tracks, const struct query *query,
                  const struct query_metric *metric, frame_key *key);
void tracks_free(struct thread_tracks *tracks);

/* The command, where it is known. */
const char *tracks_title(const struct thread_tracks *tracks);
/* Such as "app, rank 3", "worker" and "lock on table_mutex". The caller frees the first and last.
 */
char *track_process_title(const struct thread_tracks *tracks, const struct thread_track *track);
const char *track_thread_title(const struct thread_tracks *tracks,
                               const struct thread_track *track);
char *wait_title(const struct store *store, measure_id id);

struct node_path VECTOR(uint32_t);
/* Replaces `path` with the nodes from the root's child down to `node`; for node 0, with itself. */
void tracks_path(const struct thread_tracks *tracks, uint32_t node, struct node_path *path);
const char *tracks_node_name(const struct thread_tracks *tracks, uint32_t node);
/* The innermost frames of a node, as "inner < outer". The caller frees it. */
char *tracks_node_callers(const struct thread_tracks *tracks, uint32_t node);
