/* Makes profiles from a few words. Times are in milliseconds, and each is one sample. */
#pragma once

#include "support/unit.h"

#include "query/query.h"
#include "table/result.h"

struct sketch {
    struct profile profile;
    struct store *store;
    thread_id thread; /* that samples go to */
    uint64_t now_ns;  /* of that thread */
    const char *module, *build_id;
    uint32_t first_line; /* of every function; 0: there are no lines */
    struct query query;
};

void sketch_free(struct sketch *sketch);

/* Starts a run, with its first thread. Sketches that take turns in this get runs that do too. */
struct run *sketch_run(struct sketch *sketch);
void sketch_thread(struct sketch *sketch, const char *name);

/* A stack reads "main;+inlined;leaf:12". Its samples follow the thread's earlier ones. */
void sketch_cpu(struct sketch *sketch, const char *stack, double time);
void sketch_wait(struct sketch *sketch, const char *stack, double time);
/* `caller` and `callee` are each one frame. */
void sketch_calls(struct sketch *sketch, const char *caller, const char *callee, uint64_t calls);
function_id sketch_function(struct sketch *sketch, const char *name);
stack_id sketch_stack(struct sketch *sketch, const char *frames);

/* The query lasts until the next call. */
const struct query *sketch_query(struct sketch *sketch, struct query_options options);
/* The view as JSON. */
json_t *sketch_view(struct sketch *sketch, const char *view, struct query_options options);
void auto_json(json_t **json);

/* The first row with that name, or NULL. */
json_t *row_named(const json_t *rows, const char *name);
/* A number of the first such row of a view; NAN for null. */
double cell_of(const json_t *view, const char *name, const char *key);
#define assert_near(value, expected, slack) assert_true(fabs((value) - (expected)) <= (slack))
