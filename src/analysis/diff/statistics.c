#include "analysis/diff/statistics.h"

#include <math.h>

/* Samples at nearly even steps err far less than independent ones would, but a few runs that agree
 * better than this have been lucky. */
#define LEAST_OF_SAMPLING_VARIANCE 0.05

struct estimate estimate_of(const struct amount *amounts, size_t runs)
{
    struct amount sum = {0};
    for (size_t i = 0; i < runs; i++)
        amount_add(&sum, amounts[i]);
    struct estimate estimate = {.mean = sum.weight / (double)runs, .runs = runs};
    if (runs == 1) {
        estimate.variance = sum.count || sum.weight == 0 ? sum.variance : NAN;
        return estimate;
    }
    for (size_t i = 0; i < runs; i++)
        estimate.variance += pow(amounts[i].weight - estimate.mean, 2) / (double)(runs - 1);
    double sampling = sum.variance / (double)runs;
    double one_sample = sum.count ? sum.variance / (double)sum.count : 0;
    double least = fmax(LEAST_OF_SAMPLING_VARIANCE * sampling, fmin(sampling, one_sample));
    estimate.variance = fmax(estimate.variance, least);
    return estimate;
}

/* The regularised incomplete beta function, by its continued fraction. */
static double beta_fraction(double x, double a, double b)
{
    enum {
        TERMS = 80
    };
    if (x > (a + 1) / (a + b + 2))
        return 1 - beta_fraction(1 - x, b, a);
    double rest = 0;
    for (int term = TERMS; term > 0; term--) {
        double m = floor(term / 2.0);
        double above = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        rest = above * x / ((a + term - 1) * (a + term)) / (1 + rest);
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a / (1 + rest);
}

/* The chance that Student's t lies further than `t` from 0. `freedom` may be INFINITY. */
static double student_tail(double t, double freedom)
{
    if (freedom > 1000)
        return erfc(fabs(t) / M_SQRT2);
    return beta_fraction(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student_bound(double tail, double freedom)
{
    double low = 1e-3, high = 1e12;
    while (high > low * (1 + 1e-5)) {
        double middle = sqrt(low * high);
        *(student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return high;
}

static double variance_of_mean(struct estimate estimate)
{
    return estimate.variance * (1 / (double)estimate.runs + estimate.drift);
}

/* A lone run is taken to vary as much as the other side's runs do. */
static void lend_spread(struct estimate *lone, struct estimate several)
{
    if (lone->runs > 1 || several.runs == 1)
        return;
    double growth = several.mean > 0 ? fmax(lone->mean / several.mean, 1) : 1;
    lone->variance = fmax(lone->variance, several.variance * growth * growth);
}

static double freedom_of(struct estimate base, struct estimate new)
{
    if (base.runs == 1 || new.runs == 1)
        return base.runs == new.runs ? INFINITY : (double)(base.runs + new.runs - 2);
    double a = variance_of_mean(base), b = variance_of_mean(new);
    return (a + b) * (a + b) / (a * a / (double)(base.runs - 1) + b * b / (double)(new.runs - 1));
}

struct contrast contrast_of(struct estimate base, struct estimate new, double risk)
{
    lend_spread(&base, new);
    lend_spread(&new, base);
    double a = variance_of_mean(base), b = variance_of_mean(new);
    double percent = base.mean > 0 ? 100 * (new.mean - base.mean) / base.mean : NAN;
    if (isnan(a + b))
        return (struct contrast){{percent, NAN, NAN}, NAN};
    if (a + b == 0)
        return (struct contrast){{percent, percent, percent}, base.mean == new.mean};

    double freedom = freedom_of(base, new);
    struct contrast contrast = {{percent, NAN, NAN},
                                student_tail((new.mean - base.mean) / sqrt(a + b), freedom)};
    if (isnan(percent))
        return contrast;
    /* The ratios r for which (new - r base)^2 is at most t^2 (b + r^2 a). */
    double t2 = pow(student_bound(risk, freedom), 2), product = base.mean * new.mean;
    double square = base.mean * base.mean - t2 * a, constant = new.mean *new.mean - t2 *b;
    double root = sqrt(fmax(product * product - square * constant, 0));
    contrast.change.low = 100 * (constant > 0 ? constant / (product + root) : 0) - 100;
    contrast.change.high = square > 0 ? 100 * (product + root) / square - 100 : INFINITY;
    return contrast;
}

/* One more sample in each run keeps the logarithms finite. */
static struct estimate estimate_of_logarithms(const struct amount *amounts, struct estimate plain,
                                              double one_sample)
{
    struct estimate logs = {.runs = plain.runs, .drift = plain.drift};
    for (size_t i = 0; i < logs.runs; i++)
        logs.mean += log(amounts[i].weight + one_sample) / (double)logs.runs;
    for (size_t i = 0; i < logs.runs; i++)
        logs.variance +=
            pow(log(amounts[i].weight + one_sample) - logs.mean, 2) / (double)(logs.runs - 1);
    logs.variance = fmax(logs.variance, one_sample / (plain.mean + one_sample));
    return logs;
}

bool differs_manyfold(struct amount *const amounts[2], const struct estimate estimates[2],
                      double risk, struct share *change)
{
    struct amount sum = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < estimates[side].runs; i++)
            amount_add(&sum, amounts[side][i]);
    if (!sum.count || estimates[0].runs < 2 || estimates[1].runs < 2)
        return false;
    double one_sample = sum.weight / (double)sum.count;
    struct estimate base = estimate_of_logarithms(amounts[0], estimates[0], one_sample);
    struct estimate new = estimate_of_logarithms(amounts[1], estimates[1], one_sample);
    double step = new.mean - base.mean;
    if (!(fabs(step) > M_LN2) || (step > 0) != (estimates[1].mean > estimates[0].mean))
        return false;
    double margin = student_bound(risk, freedom_of(base, new)) *
                    sqrt(variance_of_mean(base) + variance_of_mean(new));
    if (!(fabs(step) - margin > M_LN2))
        return false;
    if (!isnan(change->percent)) {
        change->low = fmin(100 * expm1(step - margin), change->percent);
        change->high = fmax(100 * expm1(step + margin), change->percent);
    }
    return true;
}
