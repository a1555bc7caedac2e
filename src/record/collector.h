/* A collector adds one kind of data to a recording. record/collectors/NAME.c defines
 * `const struct collector collector_NAME`. Every hook is optional, and runs on the recorder's main
 * thread, as must every recorder_*() call. */
#pragma once

#include "process/stacks.h"
#include "record/record.h"
#include "source/source.h"
#include "store/release.h"
#include "store/rows.h"

struct recorder;

/* What the recorder made of an event. */
struct event_place {
    thread_id thread;
    stack_id stack; /* of a sample or an off-CPU sample, else 0 */
};

struct collector {
    /* Before the program is launched. Leaving *state NULL declines this run. */
    struct error *(*open)(struct recorder *recorder, void **state);
    /* The source is open; a launched program has not yet been let go to its exec. */
    struct error *(*start)(void *state);
    /* Every few hundredths of a second, before the events that are due, and once at the end. */
    void (*tick)(void *state);
    /* Asked before a sample or an off-CPU sample is unwound. 0 leaves that to the recorder. */
    stack_id (*stack_of)(void *state, const struct event *event, const struct thread_state *thread);
    /* Each event in time order, after the recorder's own handling. None of the samples that come
     * while paused. */
    void (*event)(void *state, const struct event *event, const struct event_place *place);
    /* After the last event. Locations that are added here still get their names. */
    void (*finish)(void *state);
    /* Before each write to the file, about twice a second. The stream tables hold the rows since
     * the write before. In the `last` call every location has its name. */
    void (*flush)(void *state, bool last);
    /* A long recording drops old stacks from memory. Adds those that the collector may yet read,
     * or put in a row. */
    void (*keep_stacks)(void *state, struct row_ids *kept);
    void (*close)(void *state);
};

const struct record_options *recorder_options(const struct recorder *recorder);
const struct target *recorder_target(const struct recorder *recorder);
struct store *recorder_store(struct recorder *recorder);
run_id recorder_run(const struct recorder *recorder);
struct modules *recorder_modules(struct recorder *recorder);
struct event_queue *recorder_queue(struct recorder *recorder);
/* From CLOCK_MONOTONIC to the run's time line. */
uint64_t recorder_time(const struct recorder *recorder, uint64_t monotonic);

/* Only in open(): these shape the launch. */
void recorder_set_environment(struct recorder *recorder, const char *name, const char *value);
/* Adds to LD_PRELOAD, after what the user has there. */
void recorder_preload(struct recorder *recorder, const char *library);
/* Makes ptrace the source. */
void recorder_set_overseer(struct recorder *recorder, struct tracer_hooks *hooks);
void recorder_set_relocator(struct recorder *recorder, struct relocator relocator);
/* Samples of this event are charged to `measure`. With 0 only collectors see them. Returns the
 * `series` that they carry. */
uint32_t recorder_add_event(struct recorder *recorder, const struct extra_event *event,
                            measure_id measure);
/* For how long a series was counting; series 0 gives the target's CPU time. 0 when not known. */
uint64_t recorder_running_time(const struct recorder *recorder, uint32_t series);

bool recorder_is_paused(const struct recorder *recorder);
/* Takes effect at `monotonic`, which may lie a little in the past, if that is not yet delivered. */
void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t monotonic);
/* From now on the source samples during pauses too, so that a start can be exact. */
void recorder_keep_sampling(struct recorder *recorder);

/* These see each process as it was at the event being delivered. */
thread_id recorder_thread(struct recorder *recorder, uint32_t pid, uint32_t tid,
                          uint64_t monotonic);
location_id recorder_location(struct recorder *recorder, uint32_t pid, uint64_t address,
                              bool is_call);
stack_id recorder_stack(struct recorder *recorder, uint32_t pid, const struct thread_state *state);
/* The variable at an address, as "name" or "name+8", or NULL. The caller frees it. */
char *recorder_data_name(struct recorder *recorder, uint32_t pid, uint64_t address);
/* The open file behind a module row, or NULL. */
struct elf_module *recorder_elf(struct recorder *recorder, module_id module);
/* The module whose code or data lies at an address, and what was added to its own addresses. */
module_id recorder_module_at(struct recorder *recorder, uint32_t pid, uint64_t address,
                             uint64_t *bias);
/* The same for a module that is known. False when the process has not mapped it. */
bool recorder_module_bias(struct recorder *recorder, uint32_t pid, module_id module,
                          uint64_t *bias);
