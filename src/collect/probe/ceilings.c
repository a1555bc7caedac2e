#include "collect/probe/ceilings.h"

#ifdef __x86_64__

#include "base/clock.h"
#include "emulate/overlay.h"

#include <cpuid.h>
#include <immintrin.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ROUNDS = 6,
    AREA = 4 << 20,
    HUGE_PAGE = 2 << 20,
    TURNS = 20000,
    CHAINS = 12, /* enough to hide the latency on every core */
};

/* Flushing stands in for an area larger than the caches, which would take long to fill. */
__attribute__((target("clflushopt"))) static void flush(char *area)
{
    unsigned features = 0, unused;
    __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    for (size_t at = 0; at < AREA; at += LINE_SIZE)
        if (features & bit_CLFLUSHOPT)
            _mm_clflushopt(area + at);
        else
            _mm_clflush(area + at);
    _mm_mfence();
}

/* Some cores fetch faster along several streams. */
__attribute__((no_sanitize("address", "undefined"))) static void
read_lines(const volatile char *area, size_t streams)
{
    size_t length = AREA / streams;
    for (size_t at = 0; at < length; at += LINE_SIZE)
        for (size_t start = 0; start < AREA; start += length)
            (void)area[start + at];
}

double ceiling_measure_memory(void)
{
    AUTO_FREE char *area = aligned_alloc(HUGE_PAGE, AREA);
    if (!area)
        return 0;
    madvise(area, AREA, MADV_HUGEPAGE);
    memset(area, 1, AREA);
    uint64_t shortest = UINT64_MAX;
    for (unsigned round = 0; round < ROUNDS; round++) {
        flush(area);
        uint64_t start = clock_now();
        read_lines(area, (size_t)1 << round % 3);
        uint64_t taken = clock_now() - start;
        shortest = LESSER(shortest, taken);
    }
    return (double)AREA * SECOND / (double)GREATER(shortest, 1);
}

/* Each register is a chain of its own, and holds 0. */
#define EACH_CHAIN(code) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" code "\n.endr\n"
#define RUN_CHAINS(first, step, last)                                                              \
    __asm__ volatile(                                                                              \
        EACH_CHAIN(first) "mov %0, %%eax\n1:\n" EACH_CHAIN(step) "dec %%eax; jnz 1b\n" last        \
        :                                                                                          \
        : "i"(TURNS)                                                                               \
        : "rax", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",     \
          "xmm9", "xmm10", "xmm11")
#define RUN_FUSED(width)                                                                           \
    RUN_CHAINS("vpxor %%xmm\\n, %%xmm\\n, %%xmm\\n",                                               \
               "vfmadd231pd %%" width "\\n, %%" width "\\n, %%" width "\\n", "vzeroupper")

/* Returns the operations in each instruction. */
static unsigned run_chains(void)
{
    if (__builtin_cpu_supports("avx512f")) {
        RUN_FUSED("zmm");
        return 16;
    }
    if (__builtin_cpu_supports("fma")) {
        RUN_FUSED("ymm");
        return 8;
    }
    RUN_CHAINS("pxor %%xmm\\n, %%xmm\\n",
               ".if \\n & 1\naddpd %%xmm\\n, %%xmm\\n\n.else\nmulpd %%xmm\\n, %%xmm\\n\n.endif",
               "");
    return 2;
}

double ceiling_measure_flops(void)
{
    double best = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now();
        double flops = (double)run_chains() * CHAINS * TURNS;
        uint64_t taken = clock_now() - start;
        best = GREATER(best, flops * SECOND / (double)GREATER(taken, 1));
    }
    return best;
}

#else

double ceiling_measure_memory(void)
{
    return 0;
}

double ceiling_measure_flops(void)
{
    return 0;
}

#endif
