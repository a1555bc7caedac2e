/* The machine code behind a profile's locations. It comes from the recording, or else from the
 * files that ran if these are unchanged, and is decoded on first use.
 *
 *     AUTO(auto_code_index) struct code_index *index = code_index_new(query);
 *
 * serves analysis/code/loops.h and analysis/code/listing/annotation.h. Their texts live as long as
 * the index. */
#pragma once

#include "query/query.h"

struct code_index;

struct code_index *code_index_new(const struct query *query);
void code_index_free(struct code_index *index);
void auto_code_index(struct code_index **index);

/* Sentences on the code that was asked for so far and could not be had. */
const struct strings *code_index_warnings(const struct code_index *index);
