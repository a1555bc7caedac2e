/* Scripts the events of made-up processes that run this test program's own code, and plays them
 * through the real recorder. Times are in microseconds. */
#pragma once

#include "support/unit.h"

#include "record/record.h"
#include "source/replay.h"
#include "store/profile/profile.h"

/* Above any real process id. */
enum {
    PARENT = 5000000,
    CHILD,
    WORKER,
};

void outer(void);
void alpha(void);
void beta(void);

struct scene {
    struct replay_script script;
    struct record_options options;
    struct profile profile;
};

void scene_close(struct scene *scene);

struct event *scene_add(struct scene *scene, enum event_type type, uint32_t tid, uint64_t time);
void scene_exec(struct scene *scene, uint32_t tid, uint64_t time, const char *name);
/* WORKER becomes a thread of PARENT, and any other a child process. */
void scene_fork(struct scene *scene, uint32_t tid, uint64_t time);
/* Maps this program's code, or anonymous memory in its place. */
void scene_map(struct scene *scene, uint32_t tid, uint64_t time, bool anonymous);
/* One millisecond in `leaf`, called from outer(). */
void scene_sample(struct scene *scene, uint32_t tid, uint64_t time, void (*leaf)(void));
void scene_off_cpu_sample(struct scene *scene, uint32_t tid, uint64_t time, void (*leaf)(void),
                          enum wait_kind kind);
void scene_switch(struct scene *scene, uint32_t tid, uint64_t out, uint64_t in, bool preempted);

/* Returns the recording. */
const struct store *scene_play(struct scene *scene, uint64_t end);
/* The microseconds of that kind of wait, or with WAIT_NONE of CPU time, in the stacks of a thread
 * that end with `frames`, such as "outer;alpha". */
uint64_t scene_time(const struct scene *scene, uint32_t tid, enum wait_kind kind,
                    const char *frames);
