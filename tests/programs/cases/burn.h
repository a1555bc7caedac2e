/* BURN(ms): spend ms of this thread's CPU time in the enclosing function itself. */
#include <time.h>
#define KEEP __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
static KEEP long cpu_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}
#define SPIN(n)                                                                                    \
    for (unsigned long i_ = 0, x_ = 1; i_ < (n); i_++) {                                           \
        x_ = x_ * 6364136223846793005ul + i_;                                                      \
        __asm__ volatile("" : "+r"(x_));                                                           \
    }
#define BURN(ms)                                                                                   \
    for (long end_ = cpu_ms() + (ms); cpu_ms() < end_;)                                            \
    SPIN(1000000)
