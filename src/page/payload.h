/* The data in the viewer's page: JSON, a zero byte, and packed tables. Its shape is declared in
 * viewer/src/data/payload.ts. Each file of this folder adds one part.
 *
 * Functions, locations, threads, processes and runs keep the ids that they have in the store. */
#pragma once

#include "analysis/locks/locks.h"
#include "base/string_map.h"
#include "page/columns.h"
#include "page/page.h"
#include "query/sums/timeline.h"
#include "table/result.h"

#define PAYLOAD_VERSION 1

struct payload {
    const struct page_request *request;
    const struct query *query;
    const struct store *store;
    json_t *document;
    struct buffer body;
    struct string_map index_of_text;
    struct timeline timeline;
    struct lock_groups locks;
    struct VECTOR(sample_id) samples; /* those that the query keeps, by thread and then time */
    uint32_t *row_of_stack;           /* 0 for the stacks that the page lacks */
    struct function_ids explained;
};

MUST_USE struct error *payload_build(const struct page_request *request, struct buffer *bytes);

/* Sets a field of the document, and takes the reference over. Returns `value`. */
json_t *payload_set(struct payload *payload, const char *key, json_t *value);
void payload_add_table(struct payload *payload, struct packed_table *table);
/* The text's index in `texts`. NULL is "", which has index 0. */
uint32_t payload_text(struct payload *payload, const char *text);
/* The same for a function's name, shortened to be shown. */
uint32_t payload_label(struct payload *payload, const char *name);
json_t *json_of_strings(const struct strings *strings);

/* The parts, in the order in which they are added. */
void payload_add_about(struct payload *payload);
void payload_choose_samples(struct payload *payload);
void payload_add_calls(struct payload *payload);
void payload_add_edges(struct payload *payload);
void payload_add_samples(struct payload *payload);
void payload_add_activity(struct payload *payload);
void payload_add_marks(struct payload *payload);
void payload_add_locks(struct payload *payload);
void payload_add_explanation(struct payload *payload);
void payload_add_code(struct payload *payload);
MUST_USE struct error *payload_add_comparisons(struct payload *payload);
