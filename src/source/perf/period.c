#include "source/perf/period.h"

#include "base/memory.h"

#include <math.h>

enum {
    CANDIDATES = 32,
    LONGEST_PATTERN = 24
};

/* When the period is nearly p/q of the program's, the samples visit only q phases of its loop, and
 * take long to drift off them. Returns the slowest such drift, weighted by how much it matters. */
static double clearance(double period, double loop)
{
    double worst = 1;
    for (int phases = 1; phases <= LONGEST_PATTERN; phases++) {
        double turns = phases * period / loop;
        if (turns >= 0.5)
            worst = fmin(worst, phases * fabs(turns - rint(turns)));
    }
    return worst;
}

static double least_clearance(double period, double asked)
{
    static const double rates[] = {30,  50,  60,   90,   100,  120,  144,  200,  250,
                                   300, 500, 1000, 1024, 2000, 4000, 5000, 10000};
    double worst = clearance(period, asked);
    for (size_t i = 0; i < LENGTH(rates); i++)
        worst = fmin(worst, clearance(period, SECOND / rates[i]));
    return worst;
}

uint64_t period_choose(struct random *random, uint32_t frequency)
{
    double asked = (double)SECOND / frequency, best = asked, best_clearance = -1;
    for (int i = 0; i < CANDIDATES; i++) {
        double period = rint(asked * (0.94 + 0.12 * random_fraction(random)));
        double its_clearance = least_clearance(period, asked);
        if (its_clearance > best_clearance) {
            best = period;
            best_clearance = its_clearance;
        }
    }
    return (uint64_t)best;
}
