#include "emulate/core_speed.h"

#include "base/clock.h"
#include "base/memory.h"

enum {
    ROUNDS = 4,
    MULTIPLICATIONS = 6000,
    MULTIPLY_CYCLES = 3,
    GATHERS = 1500,
};

/* The shortest of a few rounds, since an interruption or a sleeping unit only adds time. */
static double shortest_ns(void (*work)(void))
{
    uint64_t shortest = UINT64_MAX;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now();
        work();
        uint64_t taken = clock_now() - start;
        shortest = LESSER(shortest, taken);
    }
    return (double)GREATER(shortest, 1);
}

static void multiply_in_a_chain(void)
{
    uint64_t value = 3;
    for (unsigned i = 0; i < MULTIPLICATIONS; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

#ifdef __x86_64__

/* The result is cleared first, so that no gather waits for the one before. */
#define GATHER_FROM(instruction, indexes)                                                          \
    for (unsigned i = 0; i < GATHERS; i++)                                                         \
        __asm__ volatile("vmovdqu (%0), %%ymm1\n"                                                  \
                         "vpcmpeqd %%ymm2, %%ymm2, %%ymm2\n"                                       \
                         "vpxor %%xmm0, %%xmm0, %%xmm0\n" instruction                              \
                         " %%ymm2, (%0,%%ymm1), %%ymm0"                                            \
                         :                                                                         \
                         : "r"(indexes)                                                            \
                         : "xmm0", "xmm1", "xmm2", "memory");                                      \
    __asm__ volatile("vzeroupper")

static void gather_fours(void)
{
    static const uint64_t offsets[32] = {0, 64, 128, 192};
    GATHER_FROM("vpgatherqq", offsets);
}

static void gather_eights(void)
{
    static const uint32_t offsets[64] = {0, 32, 64, 96, 128, 160, 192, 224};
    GATHER_FROM("vpgatherdd", offsets);
}

static void measure_gathers(struct core_speed *speed)
{
    if (!__builtin_cpu_supports("avx2"))
        return;
    speed->gather_of_four = (float)(shortest_ns(gather_fours) * speed->clock_rate / GATHERS);
    speed->gather_of_eight = (float)(shortest_ns(gather_eights) * speed->clock_rate / GATHERS);
}

#endif

struct core_speed core_speed_measure(void)
{
    struct core_speed speed = {.clock_rate = MULTIPLICATIONS * MULTIPLY_CYCLES /
                                             shortest_ns(multiply_in_a_chain)};
#ifdef __x86_64__
    measure_gathers(&speed);
#endif
    return speed;
}
