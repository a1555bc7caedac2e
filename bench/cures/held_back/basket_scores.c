/* Scoring fetches rows from all over a large table, though it knows long before which it needs. */
#include "../common.h"
#include <math.h>

enum {
    PRODUCTS = 1 << 21,
    FACTORS = 16,
    BASKET = 4096,
    AHEAD = 12
};
static _Alignas(64) float factors[PRODUCTS][FACTORS];

APART static double score(const uint32_t *items, const float *taste)
{
    double total = 0;
    for (size_t i = 0; i < BASKET; i++) {
#ifdef FIXED
        if (i + AHEAD < BASKET)
            __builtin_prefetch(factors[items[i + AHEAD]]);
#endif
        float affinity = 0;
        for (int f = 0; f < FACTORS; f++)                // cure: prefetch, huge-pages
            affinity += factors[items[i]][f] * taste[f]; // cure: prefetch, huge-pages
        total += log1pf(expf(affinity));
    }
    return total;
}

int main(void)
{
    for (size_t p = 0; p < PRODUCTS; p++)
        for (int f = 0; f < FACTORS; f++)
            factors[p][f] = (int)((p + f) & 63) * 0.01f - 0.3f;
    static uint32_t items[BASKET];
    double total = 0;
    for (size_t customer = 0; customer < 800; customer++) {
        for (size_t i = 0; i < BASKET; i++)
            items[i] = scramble(customer * BASKET + i) % PRODUCTS;
        total += score(items, factors[customer]);
    }
    printf("%f\n", total);
}
