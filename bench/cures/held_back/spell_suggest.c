/* A spelling checker was shipped as its debug build. */
// slow flags: -O0
#include "../common.h"

enum {
    WORDS = 4000,
    LONGEST = 12
};
static char words[WORDS][LONGEST + 1];

static int least(int a, int b) // cure: optimise-build
{                              // cure: optimise-build
    return a < b ? a : b;      // cure: optimise-build
} // cure: optimise-build

static int distance(const char *a, const char *b)
{
    int row[LONGEST + 1], length = strlen(b);
    for (int j = 0; j <= length; j++)                              // cure: optimise-build
        row[j] = j;                                                // cure: optimise-build
    for (int i = 0; a[i]; i++) {                                   // cure: optimise-build
        int diagonal = row[0]++;                                   // cure: optimise-build
        for (int j = 1; j <= length; j++) {                        // cure: optimise-build
            int change = diagonal + (a[i] != b[j - 1]);            // cure: optimise-build
            diagonal = row[j];                                     // cure: optimise-build
            row[j] = least(change, least(row[j], row[j - 1]) + 1); // cure: optimise-build
        }
    }
    return row[length];
}

int main(void)
{
    for (int w = 0; w < WORDS; w++)
        for (int i = 0; i < 6 + w * 6 / WORDS; i++)
            words[w][i] = 'a' + scramble(w * LONGEST + i) % 26;
    int total = 0;
    for (int typed = 0; typed < WORDS; typed += 20) {
        int best = LONGEST;
        for (int w = 0; w < WORDS; w++)
            if (w != typed)
                best = least(best, distance(words[typed], words[w])); // cure: optimise-build
        total += best;
    }
    printf("%d\n", total);
}
