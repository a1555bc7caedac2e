#include "analysis/causes/machine/rules.h"

#include <math.h>

enum {
    NEARLY_ALL_DRAWS = DRAWS * 85 / 100,
};

/* A cause leads with this share of a hotspot's time, and so many times the share of any other. */
#define DECISIVE 0.4
#define CLEAR_LEAD 1.3
/* Some computing is always there, so only this part of it counts. */
#define COMPUTING_COUNTS 0.6

static enum cause leader(const double *shares)
{
    enum cause first = CAUSE_COMPUTE + 1;
    double second = 0;
    for (enum cause cause = first + 1; cause < CAUSE_COUNT; cause++) {
        second = fmax(second, fmin(shares[first], shares[cause]));
        first = shares[cause] > shares[first] ? cause : first;
    }
    if (COMPUTING_COUNTS * shares[CAUSE_COMPUTE] > shares[first])
        return shares[CAUSE_COMPUTE] > 0.5 ? CAUSE_COMPUTE : CAUSE_MIXED;
    return shares[first] >= DECISIVE && shares[first] >= CLEAR_LEAD * second ? first : CAUSE_MIXED;
}

/* From the shares of the CPU time outside the kernel to those of the effect on the elapsed time. */
static void add_other_time(const struct hotspot *hotspot, const double *user, double *shares)
{
    double in_kernel = hotspot->cpu_ns > 0 ? hotspot->kernel_ns / hotspot->cpu_ns : 0, sum = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double part = (1 - in_kernel) * user[cause] + (cause == CAUSE_KERNEL ? in_kernel : 0);
        sum += shares[cause] = hotspot->wait_effect_ns[cause] + hotspot->cpu_effect_ns * part;
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        shares[cause] = sum > 0 ? shares[cause] / sum : cause == CAUSE_UNKNOWN;
}

/* Sorts the values of the draws. */
static struct saving interval_of(double *values)
{
    qsort(values, DRAWS, sizeof *values, compare_doubles);
    return (struct saving){values[DRAWS / 2], values[DRAWS / 20], values[DRAWS - 1 - DRAWS / 20]};
}

static void find_means(const struct fit *fit, double *user)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        user[cause] = 0;
        for (size_t i = 0; i < DRAWS; i++)
            user[cause] += fit->draws[i].shares[cause] / DRAWS;
    }
}

static void assess_causes(const struct hotspot *hotspot, const struct fit *fit,
                          struct assessment *assessment)
{
    double values[CAUSE_COUNT][DRAWS], *shares = assessment->shares;
    unsigned leads[CAUSE_COUNT] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        add_other_time(hotspot, fit->draws[i].shares, shares);
        leads[leader(shares)]++;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            values[cause][i] = shares[cause];
    }
    find_means(fit, assessment->user);
    add_other_time(hotspot, assessment->user, shares);
    assessment->cause = leader(shares);
    if (assessment->cause != CAUSE_UNKNOWN && leads[assessment->cause] < NEARLY_ALL_DRAWS)
        assessment->cause = CAUSE_MIXED;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct saving interval = interval_of(values[cause]);
        assessment->low[cause] = fmin(interval.low, shares[cause]);
        assessment->high[cause] = fmax(interval.high, shares[cause]);
    }
}

static void assess_savings(const struct hotspot *hotspot, const struct fit *fit,
                           struct assessment *assessment)
{
    double values[DRAWS],
        in_user = hotspot->cpu_ns > 0 ? 1 - hotspot->kernel_ns / hotspot->cpu_ns : 0;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        for (size_t i = 0; i < DRAWS; i++)
            values[i] = in_user * fit->draws[i].savings[remedy];
        assessment->savings[remedy] = interval_of(values);
    }
    for (size_t i = 0; i < DRAWS; i++)
        values[i] = in_user * fit->draws[i].shares[CAUSE_SHARING];
    assessment->unshared = interval_of(values);
}

static bool doubts_emulated_branches(const struct hotspot *hotspot)
{
    double doubtful = 0, simulated = 0;
    vector_for_each (probe, &hotspot->probes) {
        doubtful += probe_weight(*probe) * (*probe)->doubtful_cycles;
        simulated += probe_weight(*probe) * (*probe)->branch_cycles;
    }
    return 2 * doubtful > simulated;
}

struct assessment hotspot_assess(const struct hotspot *hotspot, const double *typical)
{
    struct fit fit;
    fit_model(&fit, hotspot->probes.items, hotspot->probes.count, hotspot->counted);
    struct assessment assessment = {
        .basis = fit.is_weighed ? BASIS_ESTIMATED : BASIS_SIMULATED,
        .probes = fit.probes,
        .ipc = fit.ipc,
        .ipc_is_measured = fit.is_counted,
        .after_miss = fit.after_miss,
        .after_data_branch = fit.after_branch,
        .branches_by_position =
            !fit.is_counted && !isnan(fit.after_branch) && doubts_emulated_branches(hotspot),
    };
    if (fit.probes >= FEWEST_PROBES || fit.is_counted) {
        assess_causes(hotspot, &fit, &assessment);
        assess_savings(hotspot, &fit, &assessment);
        return assessment;
    }
    static const double not_known[CAUSE_COUNT] = {[CAUSE_UNKNOWN] = 1};
    memcpy(assessment.user, typical ? typical : not_known, sizeof assessment.user);
    add_other_time(hotspot, assessment.user, assessment.shares);
    memcpy(assessment.low, assessment.shares, sizeof assessment.low);
    memcpy(assessment.high, assessment.shares, sizeof assessment.high);
    assessment.cause = leader(assessment.shares);
    return assessment;
}
