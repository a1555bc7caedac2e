/* With debug information an inlined function keeps its name and its time. Without, it vanishes and
 * its callers grow by as much, which is no change either. */
#include "analysis/diff/pairs.h"

#include <math.h>

enum {
    ENOUGH_TO_BE_MISSED = 20 /* samples */
};

static struct pair *pair_of_node(const struct matching *matching, enum side side,
                                 const struct call_tree *tree, uint32_t node)
{
    uint64_t item = tree->groups.items[tree->nodes.items[node].group].key - 1;
    return &matching->pairs.items[matching->pair_of_item[side][item]];
}

static void note_known_inlining(struct pair *pair)
{
    const struct item *base = pair->items[SIDE_BASE], *new = pair->items[SIDE_NEW];
    if (base && new && base->has_own_code != new->has_own_code &&
        base->has_inlined_code != new->has_inlined_code)
        pair->row.remark = xstrdup(new->has_inlined_code ? "now inlined" : "no longer inlined");
}

/* Whether the other side would have named a function that was inlined into this one. */
static bool shows_inlining(const struct matching *matching, const struct pair *caller,
                           enum side side)
{
    return caller->items[side]->has_lines && !matching->series[side].query->options.no_inline;
}

/* For each node of `side` whose function the other side lacks, the nearest caller that both have.
 */
static struct pair **find_hosts(const struct matching *matching, enum side side,
                                const struct call_tree *tree)
{
    struct pair **hosts = xcalloc(tree->nodes.count, sizeof *hosts);
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        uint32_t parent = tree->nodes.items[at].parent;
        const struct pair *own = pair_of_node(matching, side, tree, at);
        if (own->items[!side] || !parent || *own->items[side]->name == '[')
            continue;
        struct pair *caller = pair_of_node(matching, side, tree, parent);
        if (!caller->items[!side])
            hosts[at] = hosts[parent];
        else if (!shows_inlining(matching, caller, !side))
            hosts[at] = caller;
    }
    return hosts;
}

/* Judges a caller again, with the time of its vanished callees as its own. */
static bool absorbs(struct matching *matching, enum side side, struct pair *host,
                    struct amount guests)
{
    size_t runs = matching->series[side].runs;
    struct difference *own = &host->row.own;
    double each = guests.weight / (double)runs;
    if (!(each > 0) || own->of[!side].mean - own->of[side].mean < each / 2)
        return false;
    AUTO_FREE struct amount *joined = xmemdup(host->amounts[side], runs * sizeof *joined);
    for (size_t run = 0; run < runs; run++)
        amount_add(&joined[run], (struct amount){each, guests.variance / (double)runs,
                                                 (guests.count + runs - 1) / runs});
    struct amount *amounts[SIDE_COUNT];
    amounts[side] = joined;
    amounts[!side] = host->amounts[!side];
    /* The guests' own spread is not in these amounts, so the change must be a large one. */
    struct difference together = difference_of(matching, amounts, matching->basis, host->risk);
    if (verdict_is_change(together.verdict) &&
        (matching->basis == BASIS_EXACT || exceeds_lone_run_noise(&together)))
        own->verdict = together.verdict;
    else
        own->verdict = VERDICT_MOVED;
    host->row.net_change = (struct share){NAN, NAN, NAN};
    return true;
}

static void note_vanished(struct matching *matching, enum side side)
{
    struct diff_series *series = &matching->series[side];
    AUTO(histogram_free) struct stack_histogram all = {0};
    for (size_t run = 0; run < series->runs; run++)
        vector_for_each (entry, &series->histograms.items[run].entries)
            histogram_add(&all, series->query->store, entry->stack, entry->amount);
    AUTO(call_tree_free) struct call_tree tree = {0};
    call_tree_build(&tree, series->query, &all, frame_key_function_item, series);
    AUTO_FREE struct pair **hosts = find_hosts(matching, side, &tree);

    struct pair *pairs = matching->pairs.items;
    AUTO_FREE struct amount *guests = xcalloc(matching->pairs.count, sizeof *guests);
    AUTO_FREE double *absorbed = xcalloc(matching->pairs.count, sizeof *absorbed);
    for (uint32_t at = 1; at < tree.nodes.count; at++)
        if (hosts[at])
            amount_add(&guests[hosts[at] - pairs], tree.nodes.items[at].self);
    /* A function with few samples may be missing by chance. */
    for (size_t i = 0; i < matching->pairs.count; i++)
        if ((guests[i].count && guests[i].count < ENOUGH_TO_BE_MISSED) ||
            !absorbs(matching, side, &pairs[i], guests[i]))
            guests[i].weight = 0;
    for (uint32_t at = 1; at < tree.nodes.count; at++) {
        if (!hosts[at] || guests[hosts[at] - pairs].weight == 0)
            continue;
        struct pair *guest = pair_of_node(matching, side, &tree, at);
        absorbed[guest - pairs] += tree.nodes.items[at].self.weight / (double)series->runs;
        if (guest->row.remark || !(absorbed[guest - pairs] > guest->row.own.of[side].mean / 2))
            continue;
        guest->row.own.verdict = VERDICT_MOVED;
        guest->row.remark =
            xformat("probably %s inlined into %s", side == SIDE_BASE ? "now" : "no longer",
                    hosts[at]->items[side]->name);
        if (!hosts[at]->row.remark)
            hosts[at]->row.remark =
                xformat("probably %s holds %s", side == SIDE_BASE ? "now" : "no longer",
                        guest->items[side]->name);
    }
}

void matching_note_inlining(struct matching *matching)
{
    vector_for_each (pair, &matching->pairs)
        note_known_inlining(pair);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        note_vanished(matching, side);
}
