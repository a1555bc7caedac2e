#include "../burn.h"
void tiny_callee(void);
KEEP void ask_the_time(void)
{
    struct timespec t;
    for (long end = cpu_ms() + 250; cpu_ms() < end;)
        for (int i = 0; i < 50000; i++)
            clock_gettime(CLOCK_MONOTONIC, &t);
}
KEEP void call_through_plt(void)
{
    for (long end = cpu_ms() + 250; cpu_ms() < end;)
        for (int i = 0; i < 1000000; i++)
            tiny_callee();
}
int main(void)
{
    ask_the_time();
    call_through_plt();
    return 0;
}
