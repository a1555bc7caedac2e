#include "source/threads/vector_copy.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* The state components of XSAVE, by their numbers. */
enum xsave_component {
    XSAVE_SSE = 1,
    XSAVE_AVX = 2,
    XSAVE_MASKS = 5,
    XSAVE_ZMM_UPPER_HALVES = 6,
    XSAVE_ZMM_16_TO_31 = 7,
    XSAVE_COMPONENTS,
};

enum {
    XSAVE_LEAF = 13,
    XSAVE_SIZE = 2688 /* up to the end of AVX-512's */
};

static unsigned offsets[XSAVE_COMPONENTS] = {[XSAVE_SSE] = 160};

/* They differ between Intel's processors and AMD's. */
static void find_offsets(void)
{
    for (unsigned i = XSAVE_AVX, unused; i < XSAVE_COMPONENTS; i++)
        __get_cpuid_count(XSAVE_LEAF, i, &unused, &offsets[i], &unused, &unused);
}

/* NULL unless the kernel gave that many bytes of it. */
static const uint8_t *component_in(struct iovec area, enum xsave_component component, size_t size)
{
    return offsets[component] && offsets[component] + size <= area.iov_len
               ? (const uint8_t *)area.iov_base + offsets[component]
               : NULL;
}

bool vector_copy_take(uint32_t tid, struct vector_registers *registers)
{
    static const struct {
        enum xsave_component component;
        size_t first, at, size; /* of 16 registers: the first, and which of their bytes */
    } parts[] = {{XSAVE_SSE, 0, 0, 16},
                 {XSAVE_AVX, 0, 16, 16},
                 {XSAVE_ZMM_UPPER_HALVES, 0, 32, 32},
                 {XSAVE_ZMM_16_TO_31, 16, 0, 64}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_offsets);
    uint8_t bytes[XSAVE_SIZE];
    struct iovec area = {bytes, sizeof bytes};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_X86_XSTATE, &area) != 0)
        return false;
    *registers = (struct vector_registers){0};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const uint8_t *from = component_in(area, parts[i].component, 16 * parts[i].size);
        for (size_t n = 0; from && n < 16; n++)
            memcpy(registers->vectors[parts[i].first + n] + parts[i].at, from + n * parts[i].size,
                   parts[i].size);
    }
    const uint8_t *masks = component_in(area, XSAVE_MASKS, sizeof registers->masks);
    if (masks)
        memcpy(registers->masks, masks, sizeof registers->masks);
    return true;
}

#else

bool vector_copy_take(uint32_t tid, struct vector_registers *registers)
{
    (void)tid, (void)registers;
    return false;
}

#endif
