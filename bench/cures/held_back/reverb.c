/* The delay lines of a reverberator wrap their positions with a remainder. */
#include "../common.h"

struct delay {
    size_t length, position;
    float samples[2048];
};

APART static void comb(struct delay *line, const float *in, float *out, size_t count)
{
    size_t at = line->position, length = line->length;
    for (size_t i = 0; i < count; i++) {
        float echo = line->samples[at];
        line->samples[at] = in[i] + 0.8f * echo;
        out[i] += echo;
#ifdef FIXED
        if (++at == length)
            at = 0;
#else
        at = (at + 1) % length; // cure: avoid-division
#endif
    }
    line->position = at;
}

int main(void)
{
    static struct delay lines[4];
    for (size_t k = 0; k < 4; k++)
        lines[k].length = hidden(1117 + 146 * k);
    double level = 0;
    for (size_t block = 0; block < 50000; block++) {
        float in[512], out[512] = {0};
        for (size_t i = 0; i < 512; i++)
            in[i] = (int16_t)scramble(block * 512 + i) / 32768.0f;
        for (size_t k = 0; k < 4; k++)
            comb(&lines[k], in, out, hidden(512));
        level += out[block % 512];
    }
    printf("%f\n", level);
}
