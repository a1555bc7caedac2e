/* A size that only grows, and what --heap saw without the agent. */
#include "analysis/resident/leads.h"
#include "query/numbers.h"
#include "query/resident/division.h"
#include "table/summary_part.h"

enum {
    MOST_TOUCHERS = 3
};

static void add_without_agent(const struct query *query, struct result *summary)
{
    for (run_id run = 1; run < run_end(query->store); run++) {
        struct resident_division peak;
        if (!query_resident_peak(query, run, &peak) ||
            2 * peak.bytes_without_agent <= peak.total_bytes)
            continue;
        result_lead(
            summary,
            "Allocations and frees were not seen, as in any program that runs already, is static "
            "or is 32-bit. Its %s resident are divided as far as /proc allows (--view resident).",
            number_bytes((double)peak.total_bytes).text);
        resident_add_touches(query, MOST_TOUCHERS, summary);
        return;
    }
}

static void add(const struct query *query, struct result *summary)
{
    resident_lead_growth(query, summary);
    if (resident_part_end(query->store) > 1)
        add_without_agent(query, summary);
}

const struct summary_part summary_resident = {.order = 35, .add = add};
