/* Masking low-quality bases measures the length of the read again for every base. */
#include "../common.h"

enum {
    LENGTH = 600,
    READS = 256
};
static char bases[READS][LENGTH + 1], quality[READS][LENGTH + 1];

APART static void mask(char *out, const char *read, const char *scores)
{
#ifdef FIXED
    for (size_t i = 0, length = strlen(read); i < length; i++)
#else
    for (size_t i = 0; i < strlen(read); i++) // cure: hoist
#endif
        out[i] = scores[i] < '#' ? 'N' : read[i];
}

APART static unsigned fingerprint(const char *read)
{
    unsigned hash = 5381;
    while (*read)
        hash = hash * 33 ^ (unsigned char)*read++;
    return hash;
}

int main(void)
{
    for (int r = 0; r < READS; r++)
        for (int i = 0; i < LENGTH; i++) {
            uint64_t noise = scramble(r * LENGTH + i);
            bases[r][i] = "ACGT"[noise & 3];
            quality[r][i] = i > LENGTH - 20 ? '!' : '5' + (noise >> 8) % 20;
        }
    char masked[LENGTH + 1] = {0};
    unsigned total = 0;
    for (size_t n = 0; n < 90000; n++) {
        mask(masked, bases[n % READS], quality[n % READS]);
        total += fingerprint(masked);
    }
    printf("%u\n", total);
}
