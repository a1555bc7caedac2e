#include "capture.h"

#include "own_stack.h"

enum {
    /* A budget allows one capture in each period. The weight that is sure of a capture starts at a
     * microsecond, and doubles whenever the budget is overdrawn by so many more. */
    LOCK_PERIOD_NS = 500000,
    LOCK_DOUBLING = 64,
    PROCESS_PERIOD_NS = 100000,
    PROCESS_DOUBLING = 256,
    LEAST_WEIGHT_BITS = 10,
    MOST_DOUBLINGS = 40,
};

static PER_THREAD uint64_t random_state;

static uint64_t doublings(const capture_budget *budget, uint64_t now, uint64_t doubling_ns)
{
    uint64_t spent_until = atomic_load_explicit(budget, memory_order_relaxed);
    return spent_until > now ? (spent_until - now) / doubling_ns : 0;
}

static void spend(capture_budget *budget, uint64_t now, uint64_t period_ns)
{
    uint64_t before = *budget;
    while (
        !atomic_compare_exchange_weak(budget, &before, (before > now ? before : now) + period_ns))
        continue;
}

bool capture_is_due(capture_budget *lock, uint64_t *weight_ns, uint64_t now)
{
    static capture_budget process;
    uint64_t of_lock = doublings(lock, now, (uint64_t)LOCK_DOUBLING * LOCK_PERIOD_NS);
    uint64_t of_process = doublings(&process, now, (uint64_t)PROCESS_DOUBLING * PROCESS_PERIOD_NS);
    uint64_t most = of_lock > of_process ? of_lock : of_process;
    unsigned bits = LEAST_WEIGHT_BITS + (most < MOST_DOUBLINGS ? (unsigned)most : MOST_DOUBLINGS);
    if (most && *weight_ns >> bits == 0) {
        random_state = (random_state + now) * UINT64_C(6364136223846793005) + 1;
        if (random_state >> (64 - bits) >= *weight_ns)
            return false;
        *weight_ns = UINT64_C(1) << bits;
    }
    spend(lock, now, LOCK_PERIOD_NS);
    spend(&process, now, PROCESS_PERIOD_NS);
    return true;
}

static inline __attribute__((always_inline)) void save_registers(uint64_t *to)
{
#if defined(__x86_64__)
    __asm__ volatile("leaq 0(%%rip), %%rax\n movq %%rax, 0(%0)\n movq %%rsp, 8(%0)\n"
                     "movq %%rbx, 16(%0)\n movq %%rbp, 24(%0)\n movq %%r12, 32(%0)\n"
                     "movq %%r13, 40(%0)\n movq %%r14, 48(%0)\n movq %%r15, 56(%0)"
                     :
                     : "D"(to)
                     : "rax", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("adr x16, .\n mov x17, sp\n stp x16, x17, [%0]\n stp x19, x20, [%0, 16]\n"
                     "stp x21, x22, [%0, 32]\n stp x23, x24, [%0, 48]\n stp x25, x26, [%0, 64]\n"
                     "stp x27, x28, [%0, 80]\n stp x29, x30, [%0, 96]"
                     :
                     : "r"(to)
                     : "x16", "x17", "memory");
#endif
}

void capture_stack(enum agent_record_type type, struct agent_lock_event *event, uint64_t now)
{
    save_registers(event->registers);
    size_t size = own_stack_end(event->registers[1]) - event->registers[1];
    size = size < AGENT_LONGEST_STACK ? size & ~(size_t)7 : AGENT_LONGEST_STACK;
    struct agent_record *record = channel_reserve(type, sizeof *event + size);
    if (record) {
        struct agent_lock_event *copy = (struct agent_lock_event *)(record + 1);
        *copy = *event;
        /* Not memcpy(), which a sanitizer intercepts and would fault for crossing frames. */
        const volatile uint64_t *from = (const uint64_t *)event->registers[1];
        uint64_t *to = (uint64_t *)(copy + 1);
        for (size_t i = 0; i < size / sizeof *to; i++)
            to[i] = from[i];
        record->time = now;
        channel_commit();
    }
}
