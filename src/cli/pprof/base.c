#include "cli/pprof/base.h"

#include "cli/pprof/text.h"
#include "store/copy.h"

#include <math.h>

struct error *pprof_add_base(struct profile *profile, const char *path,
                             const struct import_options *options, run_id *first_base)
{
    AUTO(profile_free) struct profile base = {0};
    TRY(profile_load((const char *[]){path, NULL}, options, &base));
    *first_base = run_end(profile->store);
    store_copy(profile->store, base.store, NULL);
    return NULL;
}

struct growth {
    const struct query *query;
    run_id first_base;
    struct call_tree tree;
    struct {
        double now, before;
    } * of_node;
};

static bool keep_grown_part(void *context, const struct schema *schema __attribute__((unused)),
                            void *row)
{
    const struct growth *growth = context;
    const struct query *query = growth->query;
    struct sample *sample = row;
    struct amount amount;
    if (thread_run(query->store, sample->thread) >= growth->first_base ||
        !query_weigh(query, &query->metric, sample, &amount))
        return false;
    uint32_t node = growth->tree.node_of_stack[sample->stack];
    double now = growth->of_node[node].now, before = growth->of_node[node].before;
    if (now <= before)
        return false;
    sample->weight = (uint64_t)round((double)sample->weight * (now - before) / now);
    sample->count = 0;
    return true;
}

struct error *pprof_keep_growth(struct profile *profile, run_id first_base)
{
    AUTO(query_close) struct query query = {0};
    TRY(query_open(&query, profile, NULL));
    AUTO(auto_store) struct store *texts = store_new();
    struct growth growth = {.query = &query, .first_base = first_base};
    query_tree(&query, &query.metric, pprof_key, &(struct pprof_labels){GRAIN_FUNCTIONS, texts},
               &growth.tree);
    growth.of_node = xcalloc(growth.tree.nodes.count, sizeof *growth.of_node);
    for (int of_base = 0; of_base <= 1; of_base++) {
        AUTO(histogram_free) struct stack_histogram histogram = {0};
        pprof_histogram(&query, first_base, of_base, &histogram);
        vector_for_each (entry, &histogram.entries) {
            uint32_t node = growth.tree.node_of_stack[entry->stack];
            *(of_base ? &growth.of_node[node].before : &growth.of_node[node].now) +=
                entry->amount.weight;
        }
    }
    store_retain(profile->store, &sample_schema, keep_grown_part, &growth);
    run_warn(profile->store, 0,
             "Only call paths that grew are shown. --text and `dwell diff` show the others too.");
    free(growth.of_node);
    call_tree_free(&growth.tree);
    return NULL;
}
