#include "analysis/causes/machine/fit.h"

#include <math.h>

enum {
    PARAMETER_SETS = 1000,
    MOST_RESAMPLED = 96,
    MOST_COMPARED = 16, /* probes, with each parameter set */
    FEWEST_SPEEDS = 4,
    FEWEST_POSITIONS = 8,
    /* For counted events. A miss costs less than its latency, since misses overlap. */
    MISPREDICTION_CYCLES = 16,
    CACHE_MISS_CYCLES = 80,
    WIDEST_IPC = 4,
};

/* Standard errors that more evidence does not narrow: of a speed's logarithm, of a share that an
 * event stands for, and of the share of the samples in some place. Where a cost is real, its place
 * has samples; but other costs may put more there than the model thinks. */
#define SPEED_ERROR 0.08
#define EVENT_ERROR 0.25
#define TOO_FEW_ERROR 0.12
#define TOO_MANY_ERROR 0.25
/* Of the samples that a miss or a misprediction causes, those that land just after it. */
#define MISSES_PLACED 0.85
#define BRANCHES_PLACED 0.65
/* How far an edit's effect differs from its remedy's. */
#define EDIT_SPREAD 0.22

struct probe_copies VECTOR(struct probe);

struct observation {
    double value, error; /* an error of 0: there is none */
};

struct machine_evidence {
    struct probe_copies probes;
    struct probe_copies compared, timed; /* a few of them; a few of those with a measured speed */
    struct observation slowness;         /* against the recorded parameters, as a logarithm */
    struct observation after_miss, after_branch;
    struct observation memory_share; /* by counted misses */
};

static void evidence_free(struct machine_evidence *evidence)
{
    vector_free(&evidence->probes);
    vector_free(&evidence->compared);
    vector_free(&evidence->timed);
}

/* Evenly spread over them. */
static void keep_at_most(struct probe_copies *probes, size_t most)
{
    for (size_t i = 0; probes->count > most && i < most; i++)
        probes->items[i] = probes->items[(2 * i + 1) * (uint64_t)probes->count / (2 * most)];
    probes->count = LESSER(probes->count, most);
}

/* The share of the cycles that an event cost, or NAN when it was not counted. */
static double event_share(const struct ratio_amounts *counted, enum ratio_kind kind,
                          double cycles_each)
{
    return counted[kind].denominator.weight > 0
               ? counted[kind].numerator.weight * cycles_each / counted[RATIO_CPI].numerator.weight
               : NAN;
}

static uint32_t to_cycles(double cycles)
{
    return (uint32_t)fmin(fmax(cycles, 0), INT32_MAX);
}

/* A counted cost takes the place of the simulated one. But lines that a prefetcher brings late need
 * not count as misses, and those that another thread took do. */
static void take_counters(struct machine_evidence *evidence, struct fit *fit,
                          const struct ratio_amounts *counted)
{
    struct ratio cpi =
        ratio_of(RATIO_CPI, counted[RATIO_CPI].numerator, counted[RATIO_CPI].denominator);
    if (cpi.thin || !(cpi.value > 0))
        return;
    fit->is_counted = true;
    double stalled = 1 - fmin(1 / cpi.value / WIDEST_IPC, 1);
    double branches = event_share(counted, RATIO_BRANCH_MISSES, MISPREDICTION_CYCLES);
    double memory = fmax(event_share(counted, RATIO_DATA_WAIT, 0.5),
                         event_share(counted, RATIO_CACHE_MISSES, CACHE_MISS_CYCLES));
    if (!isnan(memory))
        evidence->memory_share = (struct observation){memory = fmin(memory, stalled), EVENT_ERROR};
    bool has_both = !isnan(branches) && !isnan(memory), has_probes = evidence->probes.count;
    if (!has_probes)
        vector_push(&evidence->probes,
                    (struct probe){.familiarity = UNFAMILIAR + 1, .instructions = 4000});
    vector_for_each (probe, &evidence->probes) {
        double cycles = cpi.value * probe->instructions;
        probe->measured_cycles = GREATER(to_cycles(cycles), 1);
        if (!isnan(branches)) {
            probe->branch_cycles = to_cycles(fmin(branches, stalled) * cycles);
            probe->doubtful_cycles = 0;
            probe->rewrites_data = false;
        }
        if (memory * cycles > 3.0 * probe->memory_cycles + 3.0 * probe->sharing_cycles) {
            /* The remedies were timed without these misses, and so cure none of them. */
            uint32_t unseen = to_cycles(memory * cycles) - probe->memory_cycles;
            probe->memory_cycles += unseen;
            probe->slow_memory_cycles += unseen;
            for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
                probe->remedies[remedy].memory += unseen;
        }
        if (has_probes)
            continue;
        double left = cycles - probe->branch_cycles - probe->memory_cycles;
        probe->compute_cycles = GREATER(to_cycles(has_both ? left : (1 - stalled) * cycles), 1);
        probe->unknown_cycles = to_cycles(left - probe->compute_cycles);
    }
}

static void take_speeds(struct machine_evidence *evidence, struct fit *fit)
{
    AUTO(vector_free) struct VECTOR(double) slownesses = {0}, speeds = {0};
    vector_for_each (probe, &evidence->probes) {
        if (!probe->measured_cycles)
            continue;
        vector_push(&evidence->timed, *probe);
        vector_push(&slownesses,
                    log(probe->measured_cycles / probe_split(probe, &recorded_parameters).all));
        vector_push(&speeds, (double)probe->instructions / probe->measured_cycles);
    }
    size_t count = speeds.count;
    if (!count ||
        (!fit->is_counted && (count < FEWEST_SPEEDS || 4 * count < evidence->probes.count)))
        return;
    vector_sort(&slownesses, compare_doubles);
    vector_sort(&speeds, compare_doubles);
    double spread = slownesses.items[3 * count / 4] - slownesses.items[count / 4];
    evidence->slowness = (struct observation){slownesses.items[count / 2],
                                              hypot(SPEED_ERROR, spread / sqrt((double)count))};
    fit->ipc = speeds.items[count / 2];
    keep_at_most(&evidence->timed, MOST_COMPARED);
}

static void take_positions(struct machine_evidence *evidence)
{
    double weights = 0, after_miss = 0, after_branch = 0, samples = 0, counting = 0;
    vector_for_each (probe, &evidence->probes) {
        /* The rows count the same samples over and over. An older one has only its own. */
        bool is_seen = probe->position & POSITION_SEEN;
        samples = is_seen ? samples + 1 : fmax(samples, probe->samples);
        double weight = is_seen ? 1 : LESSER(probe->samples, 10 * FEWEST_POSITIONS);
        weights += weight;
        after_miss += is_seen ? !!(probe->position & POSITION_AFTER_MISS)
                              : weight * probe->samples_after_miss / GREATER(probe->samples, 1);
        after_branch += is_seen ? !!(probe->position & POSITION_AFTER_DATA_BRANCH)
                                : weight * probe->samples_after_branch / GREATER(probe->samples, 1);
        counting += probe->has_remedies;
    }
    if (samples < FEWEST_POSITIONS)
        return;
    double chance = 0.5 / sqrt(samples);
    evidence->after_miss = (struct observation){after_miss / weights, chance};
    evidence->after_branch =
        (struct observation){after_branch / weights, counting > 0 ? chance : 0};
}

/* Never 0, since any one observation may be a mistake. */
static double agreement(double difference, double error)
{
    return exp(-difference * difference / (2 * error * error)) + 1e-6;
}

static double agreement_of_places(double predicted, struct observation seen, bool knows_other_costs)
{
    if (seen.error == 0 || (predicted < seen.value && !knows_other_costs))
        return 1;
    return agreement(predicted - seen.value,
                     hypot(seen.error, predicted > seen.value ? TOO_FEW_ERROR : TOO_MANY_ERROR));
}

static double weigh(const struct machine_evidence *evidence, const struct parameter_set *set)
{
    double weight = set->likelihood, after_miss = 0, after_branch = 0, waiting = 0, slowness = 0;
    vector_for_each (probe, &evidence->compared) {
        struct cause_cycles cycles = probe_split(probe, set);
        double all = cycles.all * (double)evidence->compared.count,
               memory = cycles.of[CAUSE_MEMORY], branches = cycles.of[CAUSE_BRANCHES];
        after_miss += (MISSES_PLACED * memory +
                       (cycles.all - memory) * probe->cycles_after_miss / probe->compute_cycles) /
                      all;
        after_branch +=
            (BRANCHES_PLACED * branches +
             (cycles.all - branches) * probe->cycles_after_branch / probe->compute_cycles) /
            all;
        waiting += (memory + cycles.of[CAUSE_SHARING]) / all;
    }
    bool knows_other_costs = evidence->after_branch.error > 0;
    weight *= agreement_of_places(after_miss, evidence->after_miss, knows_other_costs) *
              agreement_of_places(after_branch, evidence->after_branch, knows_other_costs);
    if (evidence->memory_share.error > 0)
        weight *= agreement(waiting - evidence->memory_share.value, evidence->memory_share.error);
    if (evidence->slowness.error == 0)
        return weight;
    vector_for_each (probe, &evidence->timed)
        slowness += probe_split(probe, set).all / probe_split(probe, &recorded_parameters).all;
    return weight *
           agreement(log(slowness / (double)evidence->timed.count) - evidence->slowness.value,
                     evidence->slowness.error);
}

/* The power of the time that a remedy leaves, which gives what real edits leave. Data that is
 * smaller or in order, and a loop without a branch or a division, also let the compiler do better
 * with the rest. Nothing else changes around an indirect call; several recurrences at once crowd
 * the registers, and prefetches come too early or late. */
static double reach_of(const struct probe *probe, enum remedy remedy)
{
    switch (remedy) {
    case REMEDY_SHRUNK:
        return 1.4;
    case REMEDY_REORDERED:
        return 1.55;
    case REMEDY_PREDICTED:
        return probe->is_indirect_branch ? 0.95 : 1.55;
    case REMEDY_CHAINS:
        return probe->chain_is_recurrence ? 0.78 : 1.25;
    case REMEDY_PREFETCHED:
        return 0.85;
    default:
        return 1.15;
    }
}

/* Probes are taken at samples, so each stands for as much time as any other. */
static void resample(struct draw *draw, const struct probe_copies *probes,
                     const struct parameter_set *set, struct random *random)
{
    double weights = 0, effect = draw_factor(random, EDIT_SPREAD);
    for (size_t i = 0; i < probes->count; i++) {
        const struct probe *probe = &probes->items[random_below(random, probes->count)];
        struct cause_cycles cycles = probe_split(probe, set);
        double weight = probe_weight(probe);
        weights += weight;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            draw->shares[cause] += weight * cycles.of[cause] / cycles.all;
        for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
            double left = probe_remedied(probe, remedy, set) / cycles.all;
            draw->savings[remedy] +=
                left > 0 && left < 1 ? weight * (1 - pow(left, effect * reach_of(probe, remedy)))
                                     : 0;
        }
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        draw->shares[cause] /= weights;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        draw->savings[remedy] /= weights;
}

static void make_draws(struct fit *fit, const struct machine_evidence *evidence)
{
    struct random random = {0};
    AUTO_FREE struct parameter_set *sets = xcalloc(PARAMETER_SETS, sizeof *sets);
    double total = 0;
    for (size_t i = 0; i < PARAMETER_SETS; i++) {
        sets[i] = parameters_draw(&random, evidence->slowness.error > 0);
        total += sets[i].likelihood = weigh(evidence, &sets[i]);
    }
    double passed = sets[0].likelihood;
    for (size_t draw = 0, i = 0; draw < DRAWS; draw++) {
        while (passed < total * ((double)draw + 0.5) / DRAWS && i + 1 < PARAMETER_SETS)
            passed += sets[++i].likelihood;
        resample(&fit->draws[draw], &evidence->probes, &sets[i], &random);
    }
}

void fit_model(struct fit *fit, const struct probe *const *probes, size_t count,
               const struct ratio_amounts *counted)
{
    *fit = (struct fit){.after_miss = NAN, .after_branch = NAN};
    AUTO(evidence_free) struct machine_evidence evidence = {0};
    for (size_t i = 0; i < count; i++)
        if (probe_weight(probes[i]) > 0)
            vector_push(&evidence.probes, *probes[i]);
    fit->probes = evidence.probes.count;
    keep_at_most(&evidence.probes, fit->probes < FEWEST_PROBES ? 0 : MOST_RESAMPLED);
    if (counted)
        take_counters(&evidence, fit, counted);
    if (!evidence.probes.count)
        return;
    take_speeds(&evidence, fit);
    take_positions(&evidence);
    vector_for_each (probe, &evidence.probes)
        vector_push(&evidence.compared, *probe);
    keep_at_most(&evidence.compared, MOST_COMPARED);
    if (evidence.after_miss.error > 0) {
        fit->after_miss = evidence.after_miss.value;
        fit->after_branch = evidence.after_branch.value;
    }
    fit->is_weighed = evidence.slowness.error > 0 || evidence.after_miss.error > 0;
    make_draws(fit, &evidence);
}
