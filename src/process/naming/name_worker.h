/* Looks addresses up on a thread of its own, which never touches a store. */
#pragma once

#include "process/modules.h"
#include "symbols/symbolizer.h"

struct name_job {
    location_id location;
    uint64_t address;
    struct loaded_module *module; /* one with a file, or the kernel */
    bool is_call;

    /* The answer, which has no frames if there is none. Its texts live as long as the batch. */
    struct source_place place;
};

struct name_batch {
    struct name_batch *next;
    struct VECTOR(struct name_job) jobs;
    struct strings warnings, kernel_names;
};

void name_batch_free(struct name_batch *batch);

struct name_worker;

struct name_worker *name_worker_new(void);
void name_worker_free(struct name_worker *worker);

/* Takes the batch over. */
void name_worker_submit(struct name_worker *worker, struct name_batch *batch);
/* An answered batch, or NULL when none is ready within the time. */
struct name_batch *name_worker_take(struct name_worker *worker, uint64_t wait_ns);
