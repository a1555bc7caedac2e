/* A program with a wild pointer: it writes noise over the memory that it shares with the recorder,
 * and goes on marking. Usage: scribble SEED */
#include "workloads/truth.h"

#include <dwell.h>
#include <string.h>
#include <unistd.h>

static uint32_t *find_area(void)
{
    char line[512];
    unsigned long start = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, "dwell-agent") && strstr(line, "memfd"))
            start = strtoul(line, NULL, 16);
    return (uint32_t *)start;
}

REAL void survive(void)
{
    BURN_CPU(50 * MS);
}

int main(int argc, char **argv)
{
    uint32_t *area = find_area();
    if (!area)
        return 1;
    srandom((unsigned)argument(argc, argv, 1, 1));
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 2000; i++) {
            dwell_task_begin("work");
            dwell_task_end();
        }
        /* Small numbers pass more of the recorder's checks than large ones. */
        for (int i = 0; i < 100000; i++)
            area[random() % (i % 2 ? 1 << 20 : 1 << (4 + i % 13))] = random() >> random() % 32;
        usleep(10000);
    }
    survive();
    return 0;
}
