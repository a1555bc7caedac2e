/* Why the time of a profile goes where it goes. */
#pragma once

#include "analysis/causes/findings.h"
#include "query/query.h"

/* Under the query's selection, whatever its metric. Free the result with explanation_free(). A
 * profile without times gives no findings, and a note that says so. */
void explain_profile(const struct query *query, struct explanation *explanation);

/* The run in one sentence, or NULL when there is nothing to say. The caller frees it. */
char *explanation_verdict(const struct explanation *explanation);
/* The same for how the elapsed time divides. */
char *explanation_division(const struct explanation *explanation);
