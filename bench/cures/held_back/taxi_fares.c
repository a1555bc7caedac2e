/* Three whole numbers on each line of a trip log are read with sscanf. */
#include "../common.h"

enum {
    TRIPS = 20000
};
static char lines[TRIPS][32];

struct trip {
    long zone, metres, cents;
};

APART static struct trip parse(char *line)
{
    struct trip t = {0};
#ifdef FIXED
    t.zone = strtol(line, &line, 10);
    t.metres = strtol(line + 1, &line, 10);
    t.cents = strtol(line + 1, &line, 10);
#else
    sscanf(line, "%ld,%ld,%ld", &t.zone, &t.metres, &t.cents); // cure: cheaper-call
#endif
    return t;
}

int main(void)
{
    for (int i = 0; i < TRIPS; i++) {
        unsigned metres = 1000 + scramble(i) % 9000;
        snprintf(lines[i], sizeof lines[i], "%d,%u,%u", i % 256, metres, 250 + metres / 5);
    }
    static double rates[256];
    for (int day = 0; day < 110; day++) {
        for (int i = 0; i < TRIPS; i++) {
            struct trip trip = parse(lines[i]); // cure: cheaper-call
            rates[trip.zone] += (double)trip.cents / trip.metres;
        }
    }
    printf("%f\n", rates[hidden(7)]);
}
