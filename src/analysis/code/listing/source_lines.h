/* The lines of a source file as they were when the program was built, as far as that is known. */
#pragma once

#include "analysis/code/listing/annotation.h"

struct source_lines;

/* Cached in the index, with the first `search` that it is given. */
struct source_lines *source_lines_of(struct code_index *index, module_id module, const char *path,
                                     const struct source_search *search);
void source_lines_free(struct source_lines *source);

/* NULL when the line is not at hand. `*doubt` is then, and whenever the line may not be the one
 * that was compiled, set to a sentence that says why; otherwise to NULL. */
const char *source_line(struct source_lines *source, uint32_t number, const char **doubt);
