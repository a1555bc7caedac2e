/* The data in the viewer's page: JSON, a zero byte, and packed tables. Its shape is declared in
 * viewer/src/data/payload.ts. Functions, locations, threads, processes and runs keep the ids that
 * they have in the store.
 *
 * Each feature adds its own part: a file page_NAME.c in any folder of analysis/ defines
 * `const struct page_part page_NAME`, and the build finds it. */
#pragma once

#include "base/string_map.h"
#include "query/query.h"
#include "table/page/columns.h"
#include "table/result.h"

#define PAYLOAD_VERSION 1

struct page_request {
    const struct query *query;
    const struct query *base; /* what to compare it with, or NULL */
    /* How the profile was named and read, for the commands that the page shows. */
    char *const *operands;
    const struct import_options *import;
    const struct source_search *search; /* where to read source that the recording lacks */
    bool no_source;
};

struct payload {
    const struct page_request *request;
    const struct query *query;
    const struct store *store;
    const struct timeline *timeline;
    struct VECTOR(sample_id) samples; /* those that the query keeps, by thread and then time */
    bool *needs_stack;                /* by stack id */
    /* From order 20 on: each stack's row in the page's table, or 0 where the page lacks it. */
    uint32_t *row_of_stack;
    /* Until order 90, a part may add functions whose code the page must hold, hot or not. */
    struct VECTOR(function_id) wanted_listings;

    json_t *document;
    struct buffer body; /* the packed tables */
    struct string_map index_of_text;
};

struct page_part {
    int order; /* parts are added from the lowest to the highest */
    /* The page holds the stacks of the samples. A part that refers to others sets needed[id] for
     * them here, before any part is added. May be NULL. */
    void (*need_stacks)(const struct query *query, bool *needed);
    struct error *(*add)(struct payload *payload);
};

/* Sets a field of the document, and takes the reference over. Returns `value`. */
json_t *payload_set(struct payload *payload, const char *key, json_t *value);
void payload_add_table(struct payload *payload, struct packed_table *table);
/* The text's index in `texts`. NULL is "", which has index 0. */
uint32_t payload_text(struct payload *payload, const char *text);
/* The same for a function's name, shortened to be shown. */
uint32_t payload_label(struct payload *payload, const char *name);
json_t *json_of_strings(const struct strings *strings);
