#include "analysis/causes/machine/parameters.h"

#include "emulate/overlay.h"

#include <math.h>

enum {
    WELL_KNOWN = 24
};

/* The `memory` that a probe's slow_memory_cycles stand for. */
#define SLOW_MEMORY 1.7
/* Of the mispredictions that emulation did not see, those of other branches than the one removed.
 */
#define DOUBT_LEFT 0.25
/* So many values come from anywhere in their range, and each is then so much less likely. */
#define FAR_SHARE 0.2
#define FAR_LIKELIHOOD 0.08

struct parameter_range {
    double least, most, spread;
};

static const struct parameter_range core_range = {0.4, 2.5, 0.13}, branch_range = {0.02, 3, 0.15},
                                    memory_range = {0.02, 6, 0.2}, sharing_range = {0.02, 20, 0.4},
                                    unmodelled_range = {0.5, 10, 0};

const struct parameter_set recorded_parameters = {1, 1, 1, 1, .likelihood = 1};

double draw_factor(struct random *random, double spread)
{
    double fraction = 0.001 + 0.998 * random_fraction(random);
    return pow(fraction / (1 - fraction), spread);
}

static double draw_anywhere(struct random *random, struct parameter_range range, double *likelihood)
{
    *likelihood *= FAR_LIKELIHOOD;
    return range.least * pow(range.most / range.least, random_fraction(random));
}

static double draw_from(struct random *random, struct parameter_range range, double *likelihood)
{
    return random_fraction(random) < FAR_SHARE ? draw_anywhere(random, range, likelihood)
                                               : draw_factor(random, range.spread);
}

struct parameter_set parameters_draw(struct random *random, bool has_speed)
{
    struct parameter_set set = {.likelihood = 1};
    set.core = draw_from(random, core_range, &set.likelihood);
    set.branches = draw_from(random, branch_range, &set.likelihood);
    set.memory = draw_from(random, memory_range, &set.likelihood);
    set.sharing = draw_from(random, sharing_range, &set.likelihood);
    /* Branches are in doubt only where samples show them going either way. */
    set.disorder = sqrt(random_fraction(random));
    if (has_speed && random_fraction(random) < FAR_SHARE)
        set.unmodelled = draw_anywhere(random, unmodelled_range, &set.likelihood);
    return set;
}

static struct probe_timing timing_of(const struct probe *probe)
{
    return (struct probe_timing){probe->compute_cycles, probe->branch_cycles, probe->memory_cycles,
                                 probe->has_remedies ? probe->slow_memory_cycles
                                                     : 2 * probe->memory_cycles};
}

/* Fetching overlaps with work, so the wait depends on their ratio, and ends before that is 0. */
static void split_memory(struct probe_timing timing, const struct parameter_set *set,
                         double *cycles)
{
    double usual = timing.memory, ratio = set->memory / set->core;
    double slope = fmax((timing.slow_memory - usual) / (SLOW_MEMORY - 1), usual);
    double fetching = fmin(slope, usual + timing.compute);
    double waiting = fmax(usual + (ratio - 1) * (ratio < 1 ? fetching : slope), 0);
    /* The time in which both go on is shared as the rest is. */
    double shared = (fetching - usual) * waiting / (waiting + timing.compute);
    cycles[CAUSE_MEMORY] = set->core * (waiting + shared);
    cycles[CAUSE_COMPUTE] = set->core * (timing.compute - shared);
}

static struct cause_cycles split(const struct probe *probe, struct probe_timing timing,
                                 double doubtful, const struct parameter_set *set)
{
    struct cause_cycles cycles = {
        .of = {
            [CAUSE_BRANCHES] = set->branches * (timing.branches + set->disorder * doubtful),
            [CAUSE_SHARING] = set->sharing * probe->sharing_cycles,
            [CAUSE_UNKNOWN] = probe->unknown_cycles + set->unmodelled * probe->compute_cycles,
        }};
    split_memory(timing, set, cycles.of);
    cycles.all = cycles.of[CAUSE_COMPUTE] + cycles.of[CAUSE_BRANCHES] + cycles.of[CAUSE_MEMORY] +
                 cycles.of[CAUSE_SHARING] + cycles.of[CAUSE_UNKNOWN];
    return cycles;
}

/* The cause that has all of a probe's time whatever its instructions cost, or CAUSE_MIXED. */
static enum cause sole_cause(const struct probe *probe)
{
    /* The kernel takes no tick while it enters and leaves, and a ptrace stop waits for the call to
     * end. Either sample lands on the instruction after it. */
    if (probe->position & POSITION_AFTER_SYSTEM_CALL)
        return CAUSE_KERNEL;
    /* A thread that pauses is spinning until another lets it go on. */
    return probe->spin_cycles > probe->compute_cycles / 2 ? CAUSE_LOCKS : CAUSE_MIXED;
}

struct cause_cycles probe_split(const struct probe *probe, const struct parameter_set *set)
{
    struct cause_cycles cycles = split(probe, timing_of(probe), probe->doubtful_cycles, set);
    /* An older recording has not timed the branches on data that was rewritten. */
    if (!probe->has_remedies && probe->rewrites_data && probe->position != POSITION_SEEN) {
        cycles.of[CAUSE_UNKNOWN] += 2 * cycles.of[CAUSE_COMPUTE];
        cycles.all += 2 * cycles.of[CAUSE_COMPUTE];
    }
    enum cause sole = sole_cause(probe);
    if (sole != CAUSE_MIXED) {
        cycles = (struct cause_cycles){.all = cycles.all};
        cycles.of[sole] = cycles.all;
    }
    return cycles;
}

/* For a recording without remedies: those that follow from what it has. */
static struct probe_timing deduce_remedy(const struct probe *probe, enum remedy remedy)
{
    struct probe_timing timing = timing_of(probe);
    double used = (double)probe->used_bytes / LINE_SIZE / GREATER(probe->fetched_lines, 1);
    bool is_sparse = probe->pattern && probe->pattern <= PATTERN_STRIDED && used <= WASTEFUL;
    if (remedy == REMEDY_PREDICTED && probe->branch_misses) {
        timing.compute += probe->is_indirect_branch ? 0 : probe->branch_runs;
        timing.branches = 0;
    } else if (is_sparse &&
               remedy == (probe->pattern == PATTERN_STREAM ? REMEDY_SHRUNK : REMEDY_REORDERED)) {
        timing.memory =
            (uint32_t)fmax(used * ((double)timing.memory + timing.compute) - timing.compute, 0);
        timing.slow_memory = 2 * timing.memory;
    } else if (remedy == REMEDY_DIVISIONS && probe->division_cycles > probe->compute_cycles / 2) {
        timing.compute =
            GREATER(timing.compute / 2, LESSER(probe->instructions / 3, timing.compute));
    } else {
        timing.compute = 0;
    }
    return timing;
}

double probe_remedied(const struct probe *probe, enum remedy remedy,
                      const struct parameter_set *set)
{
    struct probe_timing timing =
        probe->has_remedies ? probe->remedies[remedy] : deduce_remedy(probe, remedy);
    if (!timing.compute || sole_cause(probe) != CAUSE_MIXED)
        return 0;
    return split(probe, timing,
                 (remedy == REMEDY_PREDICTED ? DOUBT_LEFT : 1) * probe->doubtful_cycles, set)
        .all;
}

double probe_weight(const struct probe *probe)
{
    return probe->familiarity > UNFAMILIAR && probe->compute_cycles
               ? LESSER(probe->familiarity, WELL_KNOWN)
               : 0;
}

double probe_cycles(const struct probe *probe)
{
    return (double)probe->compute_cycles + probe->memory_cycles + probe->branch_cycles +
           probe->sharing_cycles + probe->unknown_cycles;
}
