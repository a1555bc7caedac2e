#include "emulate/core_speed.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "emulate/overlay.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDS = 4,
    MULTIPLICATIONS = 6000,
    MULTIPLY_CYCLES = 3,
    GATHERS = 1500,
    REPEATS = 500,
    BRANCHES = 1500,
    RESOLVE_CYCLES = 3, /* of a measured misprediction, until the branch knows its way */
    FLUSHED_LINES = 2048,
    CHASED_LINES = 32,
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

static void divide_wide(void)
{
    for (unsigned i = 0; i < REPEATS; i++) {
        uint64_t low = UINT64_C(0x12345678abcd), high = 0;
        __asm__ volatile("divq %2" : "+a"(low), "+d"(high) : "r"(UINT64_C(1000003)));
    }
}

static void add_atomically(void)
{
    static uint64_t count;
    for (unsigned i = 0; i < REPEATS; i++)
        __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
}

static void do_nothing(void)
{
}

static void do_nothing_else(void)
{
    __asm__ volatile("nop");
}

/* A call that has ever had two targets takes some cores longer. */
static void call_indirectly(void)
{
    static void (*const volatile targets[])(void) = {do_nothing, do_nothing_else};
    for (unsigned i = 0; i < REPEATS; i++)
        targets[i >= REPEATS / 2]();
}

static void branch_on(const uint8_t *bytes)
{
    for (unsigned i = 0; i < BRANCHES; i++)
        __asm__ volatile("testb $1, %0\njz 1f\nnop\n1:" : : "r"(bytes[i]) : "cc");
}

/* Each round has new outcomes, which a predictor would otherwise learn. */
static double misprediction_ns(void)
{
    struct random random = {0};
    uint64_t shortest[2] = {UINT64_MAX, UINT64_MAX};
    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        uint8_t bytes[BRANCHES];
        for (unsigned i = 0; i < BRANCHES; i++)
            bytes[i] = round >= ROUNDS ? (uint8_t)random_next(&random) : 0;
        uint64_t start = clock_now();
        branch_on(bytes);
        uint64_t taken = clock_now() - start;
        shortest[round / ROUNDS] = LESSER(shortest[round / ROUNDS], taken);
    }
    return ((double)shortest[1] - (double)shortest[0]) / (BRANCHES / 2.0);
}

/* Flushed lines come from memory, so a small buffer does for a large one. */
static double read_flushed_ns(const volatile uint8_t *zeros, bool is_chased)
{
    uint64_t shortest = UINT64_MAX;
    size_t count = is_chased ? CHASED_LINES : FLUSHED_LINES;
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < FLUSHED_LINES; i++)
            __asm__ volatile("clflush %0" : : "m"(zeros[i * LINE_SIZE]) : "memory");
        __asm__ volatile("mfence" : : : "memory");
        uint64_t start = clock_now();
        if (is_chased) /* one line of each page, in an order that has no stride */
            for (size_t i = 0, zero = 0; i < count; i++)
                zero = zeros[((i * i + i) / 2 % count * (FLUSHED_LINES / count) + i) * LINE_SIZE +
                             zero];
        else
            for (size_t i = 0; i < count; i++)
                (void)zeros[i * LINE_SIZE];
        uint64_t taken = clock_now() - start;
        shortest = LESSER(shortest, taken);
    }
    return (double)shortest / (double)count;
}

/* What no processor does was disturbed, or is an emulated one's. */
static float cycles_within(const struct core_speed *speed, double ns, double least, double most)
{
    return (float)fmin(fmax(ns * speed->clock_rate, least), most);
}

static void measure_costs(struct core_speed *speed)
{
    speed->wide_division = cycles_within(speed, shortest_ns(divide_wide) / REPEATS, 4, 90);
    speed->atomic = cycles_within(speed, shortest_ns(add_atomically) / REPEATS, 4, 30);
    speed->indirect_call = cycles_within(speed, shortest_ns(call_indirectly) / REPEATS, 4, 10);
    speed->refill = cycles_within(speed, misprediction_ns(), 12, 26) - RESOLVE_CYCLES;
    AUTO_FREE uint8_t *zeros = xmalloc(FLUSHED_LINES * LINE_SIZE);
    explicit_bzero(zeros, FLUSHED_LINES * LINE_SIZE);
    speed->memory_latency = cycles_within(speed, read_flushed_ns(zeros, true), 180, 600);
    speed->memory_transfer = cycles_within(speed, read_flushed_ns(zeros, false), 6, 24);
}

#endif

struct core_speed core_speed_measure(void)
{
    struct core_speed speed = USUAL_CORE_SPEED;
    speed.clock_rate = MULTIPLICATIONS * MULTIPLY_CYCLES / shortest_ns(multiply_in_a_chain);
#ifdef __x86_64__
    measure_gathers(&speed);
    measure_costs(&speed);
#endif
    return speed;
}
