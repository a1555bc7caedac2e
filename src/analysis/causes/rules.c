#include "analysis/causes/rules.h"

#include <math.h>

enum {
    FEWEST_POSITIONS = 8,
    FEWEST_SPEEDS = 4,
    FEWEST_TYPICAL = 12,
    WELL_KNOWN = 24,
    WIDEST_IPC = 4,
    MISPREDICTION_CYCLES = 16,
    CACHE_MISS_CYCLES = 80, /* less than its latency, since misses overlap */
};

/* Shares of a hotspot's time. */
#define DECISIVE 0.4
#define MOSTLY 0.62
#define CLEAR_LEAD 1.6

double probe_weight(const struct probe *probe)
{
    return probe->familiarity > UNFAMILIAR && probe_cycles(probe) > 0
               ? LESSER(probe->familiarity, WELL_KNOWN)
               : 0;
}

double probe_cycles(const struct probe *probe)
{
    return (double)probe->compute_cycles + probe->memory_cycles + probe->branch_cycles +
           probe->sharing_cycles + probe->unknown_cycles;
}

static void normalise(double *shares)
{
    double sum = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        sum += shares[cause];
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        shares[cause] = sum > 0 ? shares[cause] / sum : cause == CAUSE_UNKNOWN;
}

/* The model knows instructions better than it knows this machine's memory. So where it finds real
 * waiting for memory, that gets whatever the measured time leaves. */
static void fit_to_speed(double *cycles, double measured)
{
    double waiting = cycles[CAUSE_MEMORY] + cycles[CAUSE_SHARING];
    double working = cycles[CAUSE_COMPUTE] + cycles[CAUSE_BRANCHES] + cycles[CAUSE_LOCKS];
    /* Most cores are wider than the model, which matters where it finds memory the greater cost. */
    if (waiting > working)
        cycles[CAUSE_COMPUTE] *= 0.7;
    double left =
        fmax(measured - cycles[CAUSE_COMPUTE] - cycles[CAUSE_BRANCHES] - cycles[CAUSE_LOCKS], 0);
    if (waiting > 0 && (waiting >= NOTABLE * working || left < waiting)) {
        cycles[CAUSE_MEMORY] *= left / waiting;
        cycles[CAUSE_SHARING] *= left / waiting;
    }
    /* The widest cores compute twice as fast as the model. */
    cycles[CAUSE_BRANCHES] =
        fmin(cycles[CAUSE_BRANCHES], fmax(measured - cycles[CAUSE_COMPUTE] / 2, 0));
}

static void add_probe(double *shares, const struct probe *probe, bool by_speed)
{
    /* The kernel takes no tick while it enters and leaves, and a ptrace stop waits for the call to
     * end. Either sample lands on the instruction after it. */
    if (probe->position & POSITION_AFTER_SYSTEM_CALL) {
        shares[CAUSE_KERNEL] += probe_weight(probe);
        return;
    }
    /* A thread that pauses is spinning until another lets it go on. */
    double spinning = probe->spin_cycles > probe->compute_cycles / 2 ? probe_cycles(probe) : 0;
    double cycles[CAUSE_COUNT] = {[CAUSE_LOCKS] = spinning};
    if (spinning == 0) {
        cycles[CAUSE_COMPUTE] = probe->compute_cycles;
        cycles[CAUSE_MEMORY] = probe->memory_cycles;
        cycles[CAUSE_BRANCHES] = probe->branch_cycles;
        cycles[CAUSE_SHARING] = probe->sharing_cycles;
        cycles[CAUSE_UNKNOWN] = probe->unknown_cycles;
    }
    if (by_speed)
        fit_to_speed(cycles, probe->measured_cycles);
    normalise(cycles);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        shares[cause] += probe_weight(probe) * cycles[cause];
}

static void move_share(double *shares, enum cause from, enum cause to, double amount)
{
    shares[from] -= amount;
    shares[to] += amount;
}

/* The most that the standard error of a share can be. */
static double chance_among(size_t probes)
{
    return 0.5 / sqrt((double)probes);
}

static size_t count_usable(const struct hotspot *hotspot)
{
    size_t count = 0;
    vector_for_each (probe, &hotspot->probes)
        count += probe_weight(*probe) > 0;
    return count;
}

struct probe_counts {
    size_t timed, placed, after_miss, after_data_branch, rewriting;
    double ipc; /* the median */
};

static struct probe_counts count_probes(const struct hotspot *hotspot,
                                        struct assessment *assessment)
{
    assessment->probes = count_usable(hotspot);
    struct probe_counts counts = {0};
    AUTO(vector_free) struct VECTOR(double) speeds = {0};
    vector_for_each (item, &hotspot->probes) {
        const struct probe *probe = *item;
        if (probe_weight(probe) == 0)
            continue;

        if (probe->measured_cycles)
            vector_push(&speeds, (double)probe->instructions / probe->measured_cycles);
        counts.placed += !!(probe->position & POSITION_SEEN);
        counts.after_miss += !!(probe->position & POSITION_AFTER_MISS);
        counts.after_data_branch += !!(probe->position & POSITION_AFTER_DATA_BRANCH);
        counts.rewriting += probe->rewrites_data;
    }
    vector_sort(&speeds, compare_doubles);
    counts.timed = speeds.count;
    counts.ipc = speeds.count ? speeds.items[speeds.count / 2] : 0;
    return counts;
}

/* By the time that a sort is emulated its data is in order, and its branches look easy. The samples
 * that lie just after them tell more, but are believed only if there are enough and some emulations
 * saw disorder. With too few, a sample whose position is not known clears nothing either. */
static void assess_rewritten(const struct hotspot *hotspot, struct assessment *assessment,
                             bool has_positions)
{
    double *user = assessment->user, unseen = 0, weights = 0;
    vector_for_each (item, &hotspot->probes) {
        const struct probe *probe = *item;
        bool is_in_doubt = probe->position & POSITION_AFTER_DATA_BRANCH ||
                           (!has_positions && !(probe->position & POSITION_SEEN));
        weights += probe_weight(probe);
        if (probe_weight(probe) > 0 && is_in_doubt)
            unseen += probe_weight(probe) *
                      fmax(probe->compute_cycles / probe_cycles(probe) - NOTABLE, 0);
    }
    unseen = fmin(unseen / weights, user[CAUSE_COMPUTE]);
    bool convicts = has_positions && user[CAUSE_BRANCHES] > NOTABLE / 2;
    assessment->branches_by_position = convicts && unseen > NOTABLE / 2;
    assessment->doubts_branches = !convicts && unseen > user[CAUSE_UNKNOWN];
    move_share(user, CAUSE_COMPUTE, convicts ? CAUSE_BRANCHES : CAUSE_UNKNOWN, unseen);
    /* The branches' share is only a floor here. Where chance alone may keep it from being decisive,
     * that much of the time is in doubt. */
    double short_by = DECISIVE - user[CAUSE_BRANCHES], doubt = chance_among(assessment->probes);
    if (short_by > 0 && short_by < doubt) {
        move_share(user, CAUSE_COMPUTE, CAUSE_UNKNOWN, fmin(doubt, user[CAUSE_COMPUTE]));
        assessment->doubts_branches = true;
    }
    assessment->basis = BASIS_ESTIMATED;
}

/* Samples land just after the instruction that held the core up. */
static void assess_positions(const struct probe_counts *counts, struct assessment *assessment,
                             bool by_speed)
{
    assessment->after_miss = (double)counts->after_miss / (double)counts->placed;
    assessment->after_data_branch = (double)counts->after_data_branch / (double)counts->placed;
    double excess =
        assessment->user[CAUSE_MEMORY] - assessment->after_miss - chance_among(counts->placed);
    if (!by_speed && excess > 0) {
        move_share(assessment->user, CAUSE_MEMORY, CAUSE_COMPUTE, excess);
        assessment->basis = BASIS_ESTIMATED;
    }
}

static void assess_probes(const struct hotspot *hotspot, struct assessment *assessment)
{
    double *user = assessment->user;
    struct probe_counts counts = count_probes(hotspot, assessment);
    bool by_speed = counts.timed >= FEWEST_SPEEDS && 4 * counts.timed >= assessment->probes;
    vector_for_each (probe, &hotspot->probes)
        if (!by_speed || (*probe)->measured_cycles)
            add_probe(user, *probe, by_speed);
    normalise(user);
    assessment->basis = by_speed ? BASIS_ESTIMATED : BASIS_SIMULATED;
    assessment->ipc = by_speed ? counts.ipc : 0;
    bool has_positions = counts.placed >= FEWEST_POSITIONS;
    if (has_positions)
        assess_positions(&counts, assessment, by_speed);
    if (2 * counts.rewriting > assessment->probes && !by_speed)
        assess_rewritten(hotspot, assessment, has_positions);
}

/* The share of the cycles that an event cost, or NAN when it was not counted. */
static double event_share(const struct hotspot *hotspot, enum ratio_kind kind, double cycles_each)
{
    const struct ratio_amounts *counted = &hotspot->counted[kind];
    return counted->denominator.weight > 0 ? counted->numerator.weight * cycles_each /
                                                 hotspot->counted[RATIO_CPI].numerator.weight
                                           : NAN;
}

/* Counters settle what they count. Emulation keeps the rest, and tells sharing from other misses.
 */
static void assess_counters(const struct hotspot *hotspot, struct assessment *assessment)
{
    const struct ratio_amounts *cpi = &hotspot->counted[RATIO_CPI];
    struct ratio ratio = ratio_of(RATIO_CPI, cpi->numerator, cpi->denominator);
    if (ratio.thin || !(ratio.value > 0))
        return;
    double *user = assessment->user;
    assessment->ipc = 1 / ratio.value;
    assessment->ipc_is_measured = true;
    assessment->basis = BASIS_ESTIMATED;
    double stalled = 1 - fmin(assessment->ipc / WIDEST_IPC, 1);
    double branches = event_share(hotspot, RATIO_BRANCH_MISSES, MISPREDICTION_CYCLES);
    double memory = fmax(event_share(hotspot, RATIO_DATA_WAIT, 0.5),
                         event_share(hotspot, RATIO_CACHE_MISSES, CACHE_MISS_CYCLES));
    bool has_both = !isnan(branches) && !isnan(memory);
    /* Lines that a prefetcher brings late need not count as misses. */
    if (isnan(memory) || (assessment->probes && memory > NOTABLE / 3))
        memory = fmax(memory - user[CAUSE_SHARING], user[CAUSE_MEMORY]);
    assessment->branches_by_position &= isnan(branches);
    user[CAUSE_BRANCHES] = fmin(isnan(branches) ? user[CAUSE_BRANCHES] : branches, stalled);
    user[CAUSE_SHARING] = fmin(user[CAUSE_SHARING], stalled - user[CAUSE_BRANCHES]);
    user[CAUSE_MEMORY] = fmin(memory, stalled - user[CAUSE_BRANCHES] - user[CAUSE_SHARING]);
    double named = user[CAUSE_BRANCHES] + user[CAUSE_SHARING] + user[CAUSE_MEMORY] +
                   user[CAUSE_LOCKS] + user[CAUSE_KERNEL];
    user[CAUSE_UNKNOWN] = has_both ? 0 : fmin(user[CAUSE_UNKNOWN], fmax(stalled - named, 0));
    user[CAUSE_COMPUTE] = fmax(1 - named - user[CAUSE_UNKNOWN], 0);
    normalise(user);
}

/* Some computing is always there, so another cause needs less of the time than it to be the one. */
static enum cause choose(const double *shares)
{
    enum cause first = CAUSE_MEMORY;
    for (enum cause cause = CAUSE_MEMORY; cause < CAUSE_MIXED; cause++)
        first = shares[cause] > shares[first] ? cause : first;
    double second = shares[CAUSE_UNKNOWN];
    for (enum cause cause = CAUSE_MEMORY; cause < CAUSE_MIXED; cause++)
        second = cause != first ? fmax(second, shares[cause]) : second;
    if (shares[first] >= DECISIVE && shares[first] >= CLEAR_LEAD * second)
        return first;
    if (shares[CAUSE_COMPUTE] >= MOSTLY)
        return CAUSE_COMPUTE;
    return shares[CAUSE_UNKNOWN] > fmax(shares[first], NOTABLE) ? CAUSE_UNKNOWN : CAUSE_MIXED;
}

bool hotspots_find_typical(const struct attribution *attribution, double typical[CAUSE_COUNT])
{
    size_t count = 0;
    memset(typical, 0, CAUSE_COUNT * sizeof *typical);
    vector_for_each (hotspot, &attribution->hotspots) {
        size_t usable = count_usable(hotspot);
        for (size_t i = 0; usable < FEWEST_PROBES && i < hotspot->probes.count; i++)
            add_probe(typical, hotspot->probes.items[i], false);
        count += usable < FEWEST_PROBES ? usable : 0;
    }
    normalise(typical);
    return count >= FEWEST_TYPICAL;
}

struct assessment hotspot_assess(const struct hotspot *hotspot, const double *typical)
{
    struct assessment assessment = {.after_miss = NAN, .after_data_branch = NAN};
    assess_probes(hotspot, &assessment);
    assess_counters(hotspot, &assessment);
    bool has_enough = assessment.probes >= FEWEST_PROBES || assessment.ipc_is_measured;
    if (!has_enough) {
        static const double not_known[CAUSE_COUNT] = {[CAUSE_UNKNOWN] = 1};
        memcpy(assessment.user, typical ? typical : not_known, sizeof assessment.user);
    }
    double in_kernel = hotspot->cpu_ns > 0 ? hotspot->kernel_ns / hotspot->cpu_ns : 0;
    double user_ns = hotspot->cpu_effect_ns * (1 - in_kernel);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        assessment.shares[cause] =
            hotspot->wait_effect_ns[cause] + user_ns * assessment.user[cause];
    assessment.shares[CAUSE_KERNEL] += hotspot->cpu_effect_ns * in_kernel;
    normalise(assessment.shares);
    assessment.cause = choose(assessment.shares);
    return assessment;
}
