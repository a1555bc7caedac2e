/* Says why a hot loop is scalar: in its compiler's words, or else how to get those. */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/code/remarks.h"

/* Adds a sentence to the evidence of each finding that has such a loop. `remarks` may be empty. */
void explanation_add_remarks(struct explanation *explanation, const struct query *query,
                             const struct remarks *remarks);

/* The command with which a compiler writes its remarks on a file to remarks.txt, or NULL for an
 * unknown one. `producer` is DW_AT_producer. The caller frees it. */
char *remarks_command(const char *producer, const char *source);
/* "GCC 11 does not vectorise at -O2" where that is so, since it then makes no remarks; or NULL. */
char *vectoriser_off_at(const char *producer);
