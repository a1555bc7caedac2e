/* A row has changed when its own amount says so. A machine's speed drifts, though, and moves all
 * rows together; so CPU time is also set against that of the other rows in the same run. */
#include "analysis/diff/pairs.h"

#include <math.h>

/* Where the sides were recorded one after the other, this part of the variance between runs is
 * taken to lie between the two recordings too. */
#define DRIFT_OF_TIME 0.5
#define DRIFT_OF_NET 0.1
/* Smaller rows are not set against the others, and a smaller rest is no yardstick. */
#define LEAST_NET_SHARE 0.005
#define LEAST_REST_SHARE 0.1
#define RISK_OF_CONFIRMING 0.05

enum {
    MOST_NET_CHANGES = 20
};

static struct difference compare(const struct matching *matching,
                                 struct amount *const amounts[SIDE_COUNT], double drift,
                                 double risk, double *chance)
{
    struct difference difference = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct estimate *estimate = &difference.of[side];
        *estimate = estimate_of(amounts[side], matching->series[side].runs);
        estimate->drift = drift;
    }
    struct contrast contrast = contrast_of(difference.of[SIDE_BASE], difference.of[SIDE_NEW], risk);
    bool grew = difference.of[SIDE_NEW].mean > difference.of[SIDE_BASE].mean;
    *chance = contrast.chance;
    difference.change = contrast.change;
    difference.verdict = isnan(*chance)    ? VERDICT_UNKNOWN
                         : *chance >= risk ? VERDICT_UNCLEAR
                         : grew            ? VERDICT_MORE
                                           : VERDICT_LESS;
    return difference;
}

struct difference difference_of(const struct matching *matching,
                                struct amount *const amounts[SIDE_COUNT], enum diff_basis basis,
                                double risk)
{
    double chance;
    struct difference difference =
        compare(matching, amounts, basis == BASIS_RUNS_APART ? DRIFT_OF_TIME : 0, risk, &chance);
    struct estimate *base = &difference.of[SIDE_BASE], *new = &difference.of[SIDE_NEW];
    if (difference.verdict == VERDICT_UNCLEAR &&
        differs_manyfold(amounts, difference.of, risk, &difference.change))
        difference.verdict = new->mean > base->mean ? VERDICT_MORE : VERDICT_LESS;
    if (basis != BASIS_EXACT || base->variance > 0 || new->variance > 0)
        return difference;
    base->variance = new->variance = 0;
    difference.change = contrast_of(*base, *new, risk).change;
    difference.verdict = base->mean == new->mean  ? VERDICT_EQUAL
                         : new->mean > base->mean ? VERDICT_MORE
                                                  : VERDICT_LESS;
    return difference;
}

bool exceeds_lone_run_noise(const struct difference *difference)
{
    double base = difference->of[SIDE_BASE].mean, new = difference->of[SIDE_NEW].mean;
    return fmax(base, new) > LONE_RUN_NOISE * fmin(base, new);
}

/* Half of the risk is shared evenly and half by size, so that a thousand small rows do not hide a
 * change in a large one. */
static void share_risk(struct matching *matching, double risk)
{
    double all = 0;
    size_t with_cost = 0;
    vector_for_each (pair, &matching->pairs) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            pair->share += estimate_of(pair->amounts[side], matching->series[side].runs).mean;
        all += pair->share;
        with_cost += pair->share > 0;
    }
    vector_for_each (pair, &matching->pairs) {
        pair->share = all > 0 ? pair->share / all : 0;
        pair->risk = risk * (pair->share + 1 / (double)GREATER(with_cost, 1)) / 2;
    }
}

/* The rows that are not known to have changed. */
struct pool {
    struct amount *amounts[SIDE_COUNT];
    double share;
};

static void pool_free(struct pool *pool)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(pool->amounts[side]);
}

static struct pool pool_empty(const struct matching *matching)
{
    struct pool pool = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pool.amounts[side] = xcalloc(matching->series[side].runs, sizeof(struct amount));
    return pool;
}

static void pool_add(struct pool *pool, const struct matching *matching, const struct pair *pair,
                     double sign)
{
    pool->share += sign * pair->share;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (size_t run = 0; run < matching->series[side].runs; run++) {
            struct amount *sum = &pool->amounts[side][run], own = pair->amounts[side][run];
            sum->weight += sign * own.weight;
            sum->variance += sign * own.variance;
            sum->count += sign > 0 ? own.count : -own.count;
        }
}

/* Compares the ratio of a pooled row to the rest of the pool. */
static struct difference net_difference(const struct matching *matching, const struct pool *pool,
                                        const struct pair *pair, double risk, double *chance)
{
    AUTO(pool_free) struct pool ratios = pool_empty(matching);
    bool has_rest = pool->share - pair->share >= LEAST_REST_SHARE;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (size_t run = 0; run < matching->series[side].runs; run++) {
            struct amount own = pair->amounts[side][run], all = pool->amounts[side][run];
            double rest = all.weight - own.weight,
                   ratio = has_rest && rest > 0 ? own.weight / rest : NAN;
            double variance = own.variance + ratio * ratio * fmax(all.variance - own.variance, 0);
            ratios.amounts[side][run] = (struct amount){ratio, variance / (rest * rest), own.count};
        }
    return compare(matching, ratios.amounts, matching->basis == BASIS_RUNS_APART ? DRIFT_OF_NET : 0,
                   risk, chance);
}

struct change_candidate {
    struct pair *pair;
    struct difference net;
    double chance;
};

struct change_candidates VECTOR(struct change_candidate);

static int by_chance(const void *first, const void *second)
{
    const struct change_candidate *a = first, *b = second;
    int order = COMPARE(verdict_is_change(b->net.verdict), verdict_is_change(a->net.verdict));
    return order ? order : COMPARE(fmin(a->chance, 1), fmin(b->chance, 1));
}

/* When two rows are nearly all there is, one's gain is the other's loss. The one whose own amount
 * moved further is then meant. */
static size_t choose_candidate(const struct change_candidates *candidates, const struct pool *pool)
{
    const struct pair *first = candidates->items[0].pair;
    for (size_t i = 1; i < candidates->count && verdict_is_change(candidates->items[i].net.verdict);
         i++) {
        const struct pair *other = candidates->items[i].pair;
        if (first->share + other->share > 0.9 * pool->share &&
            fabs(other->row.own.change.percent) > fabs(first->row.own.change.percent))
            return i;
    }
    return 0;
}

/* Takes the row that stands out most out of the pool, until none does. */
static void find_net_changes(struct matching *matching, struct pool *pool)
{
    AUTO(vector_free) struct change_candidates candidates = {0}, found = {0};
    vector_for_each (pair, &matching->pairs)
        if (pair->share >= LEAST_NET_SHARE)
            vector_push(&candidates, (struct change_candidate){.pair = pair});
    while (candidates.count && found.count < MOST_NET_CHANGES) {
        vector_for_each (candidate, &candidates) {
            candidate->net = net_difference(matching, pool, candidate->pair, candidate->pair->risk,
                                            &candidate->chance);
            candidate->pair->row.net_change = candidate->net.change;
        }
        vector_sort(&candidates, by_chance);
        if (!verdict_is_change(candidates.items[0].net.verdict))
            break;
        struct change_candidate *chosen = &candidates.items[choose_candidate(&candidates, pool)];
        pool_add(pool, matching, chosen->pair, -1);
        vector_push(&found, *chosen);
        *chosen = candidates.items[--candidates.count];
    }
    /* A yardstick that has itself changed shows no drift. */
    if (verdict_is_change(
            difference_of(matching, pool->amounts, matching->basis, RISK_OF_TOTAL).verdict))
        return;
    vector_for_each (candidate, &found) {
        struct difference *own = &candidate->pair->row.own;
        bool grew = own->of[SIDE_NEW].mean > own->of[SIDE_BASE].mean;
        if (grew == (candidate->net.verdict == VERDICT_MORE))
            own->verdict = candidate->net.verdict;
    }
}

/* Sampling error leaves the machine's drift out, so a lone run's verdict needs more behind it. */
static void confirm_changes(struct matching *matching, const struct pool *pool)
{
    vector_for_each (pair, &matching->pairs) {
        struct difference *own = &pair->row.own;
        double chance;
        if (verdict_is_change(own->verdict) && !exceeds_lone_run_noise(own) &&
            !(matching->granularity->divides_whole &&
              net_difference(matching, pool, pair, RISK_OF_CONFIRMING, &chance).verdict ==
                  own->verdict))
            own->verdict = VERDICT_UNCLEAR;
    }
}

void matching_judge(struct matching *matching)
{
    bool has_spread = matching->basis == BASIS_RUNS_APART || matching->basis == BASIS_RUNS_IN_TURN;
    const char *metric = matching->series[SIDE_BASE].query->metric.name;
    bool tests_net =
        has_spread && matching->granularity->divides_whole && !strcmp(metric, METRIC_CPU);
    share_risk(matching, tests_net ? RISK_OF_ROWS / 2 : RISK_OF_ROWS);
    AUTO(pool_free) struct pool pool = pool_empty(matching);
    vector_for_each (pair, &matching->pairs) {
        pair->row.own = difference_of(matching, pair->amounts, matching->basis, pair->risk);
        pool_add(&pool, matching, pair, 1);
    }
    if (tests_net)
        find_net_changes(matching, &pool);
    else if (matching->basis == BASIS_SAMPLING && matching->is_time)
        confirm_changes(matching, &pool);
}
