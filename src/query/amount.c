#include "query/amount.h"

#include <math.h>

/* The number of equal samples that would tell the fraction as well as these unequal ones do. */
static double effective_samples(struct amount part, struct amount whole, double fraction)
{
    double rest_variance = fmax(whole.variance - part.variance, 0);
    double variance =
        (1 - fraction) * (1 - fraction) * part.variance + fraction * fraction * rest_variance;
    double squared_weight = whole.weight * whole.weight;
    return fraction < 1 && variance > 0 ? fraction * (1 - fraction) * squared_weight / variance
                                        : squared_weight / whole.variance;
}

/* Wilson's interval, which holds near 0% and 100% too. */
struct share amount_share(struct amount part, struct amount whole)
{
    const double z = 1.959964;
    if (!(whole.weight > 0) || isnan(part.weight))
        return (struct share){NAN, NAN, NAN};
    double fraction = fmin(part.weight / whole.weight, 1);
    if (!part.count || !(part.variance > 0) || !(whole.variance > 0))
        return (struct share){100 * fraction, NAN, NAN};

    double pull = z * z / effective_samples(part, whole, fraction);
    double centre = (fraction + pull / 2) / (1 + pull);
    double reach = sqrt(pull * fraction * (1 - fraction) + pull * pull / 4) / (1 + pull);
    return (struct share){100 * fraction, 100 * fmax(fmin(centre - reach, fraction), 0),
                          100 * fmin(fmax(centre + reach, fraction), 1)};
}
