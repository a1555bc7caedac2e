/* A setting is read from the environment for each sample. */
#include <stdio.h>
#include <stdlib.h>

static double filter(double level, double sample)
{
#ifdef FIXED
    static double gain;
    if (!gain)
#else
    double gain;
#endif
    {
        const char *text = getenv("FILTER_GAIN"); /* cure: hoist */
        gain = atof(text ? text : "0.25");        /* cure: hoist */
    }
    return level + gain * (sample - level);
}

int main(void)
{
    double level = 0;
    for (int i = 0; i < 4000000; i++)
        level = filter(level, i % 100);
    printf("%g\n", level);
}
