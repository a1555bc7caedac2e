/* Two layers are blended one float at a time, because the compiler is told not to use vectors. */
/* slow flags: -fno-tree-vectorize -fno-tree-slp-vectorize */
/* fixed flags: -ftree-vectorize */
#include "../common.h"

enum {
    PIXELS = 2048
};

APART static void blend(float *out, const float *top, const float *under, float alpha, size_t n)
{
    for (size_t i = 0; i < n; i++) {                           /* cure: vectorise */
        float mixed = top[i] * alpha + under[i] * (1 - alpha); /* cure: vectorise */
        out[i] = mixed * mixed * (3 - 2 * mixed);              /* cure: vectorise */
    }
}

int main(void)
{
    static float top[PIXELS], under[PIXELS], out[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        top[i] = scramble(i) % 256 / 256.f;
        under[i] = i % 256 / 256.f;
    }
    double total = 0;
    for (int row = 0; row < 300000; row++) {
        blend(out, top, under, row % 100 / 100.f, hidden(PIXELS));
        total += out[row % PIXELS];
    }
    printf("%.1f\n", total);
}
