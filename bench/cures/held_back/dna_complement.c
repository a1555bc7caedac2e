// Complements strands of DNA. Slow: the loop measures the strand again for every base.
#include "../common.h"

enum {
    LENGTH = 12000,
    STRANDS = 850
};

static const char partner[256] = {['A'] = 'T', ['T'] = 'A', ['C'] = 'G', ['G'] = 'C'};

APART static void complement(char *strand)
{
#ifdef FIXED
    size_t length = strlen(strand);
    for (size_t i = 0; i < length; i++)
#else
    for (size_t i = 0; i < strlen(strand); i++) // cure: hoist
#endif
        strand[i] = partner[(unsigned char)strand[i]];
}

int main(void)
{
    static char strand[LENGTH + 1];
    long adenine = 0;
    for (int s = 0; s < STRANDS; s++) {
        for (int i = 0; i < LENGTH; i++)
            strand[i] = "ACGT"[scramble((uint64_t)s * LENGTH + i) & 3];
        complement(strand);
        for (int i = 0; i < LENGTH; i++)
            adenine += strand[i] == 'A';
    }
    printf("%ld adenine\n", adenine);
    return 0;
}
