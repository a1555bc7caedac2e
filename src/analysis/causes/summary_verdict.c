/* Why the run takes as long as it does. */
#include "analysis/causes/explanation.h"
#include "table/summary_part.h"

static void add(const struct query *query, struct result *summary)
{
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(query, &explanation);
    explanation_leads(&explanation, summary);
}

const struct summary_part summary_verdict = {.order = 0, .add = add};
