/* One function with two loops of different causes. */
#include "explain/data.h"

enum {
    NODES = 1 << 22,
    FLAGS = 1 << 20
};

int main(int argc, char **argv)
{
    uint64_t budget_ns = (uint64_t)argument(argc, argv, 1, 500) * MS;
    size_t *links = touched(NODES * 8 * sizeof *links), at = 0, sum = 0;
    char *flags = touched(FLAGS);
    for (size_t i = 0; i < NODES; i++)
        links[8 * i] = 8 * ((i * 1664525 + 1013904223) % NODES);
    for (size_t i = 0; i < FLAGS; i++)
        flags[i] = (char)(scramble(i) % 2);

    for (uint64_t end = cpu_ns() + budget_ns; cpu_ns() < end;)
        for (int i = 0; i < 50000; i++)
            at = links[at]; /* memory */
    for (uint64_t end = cpu_ns() + budget_ns; cpu_ns() < end;)
        for (size_t i = 0; i < FLAGS; i++)
            if (flags[i]) /* branches */
                __asm__ volatile("nop" : "+r"(sum));
    sink = (double)(at + sum);
    return 0;
}
