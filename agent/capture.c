#include "capture.h"

#include "own_stack.h"
#include "script.h"

enum {
    /* A budget allows one capture in each period. The weight that is sure of a capture starts at a
     * microsecond, and doubles whenever the budget is overdrawn by so many more. */
    LOCK_PERIOD_NS = 500000,
    LOCK_DOUBLING = 64,
    PROCESS_PERIOD_NS = 100000,
    PROCESS_DOUBLING = 256,
    LEAST_WEIGHT_BITS = 10,
    MOST_DOUBLINGS = 40,
    SCRIPT_BUFFERS = 8,
    LONGEST_SCRIPT = 96 << 10,
};

static PER_THREAD uint64_t random_state;

uint64_t capture_doublings(const capture_budget *budget, uint64_t now, uint64_t doubling_ns)
{
    uint64_t spent_until = atomic_load_explicit(budget, memory_order_relaxed);
    return spent_until > now ? (spent_until - now) / doubling_ns : 0;
}

void capture_spend(capture_budget *budget, uint64_t now, uint64_t period_ns)
{
    uint64_t before = *budget;
    while (
        !atomic_compare_exchange_weak(budget, &before, (before > now ? before : now) + period_ns))
        continue;
}

bool capture_is_due(capture_budget *lock, uint64_t *weight_ns, uint64_t now)
{
    static capture_budget process;
    uint64_t of_lock = capture_doublings(lock, now, (uint64_t)LOCK_DOUBLING * LOCK_PERIOD_NS);
    uint64_t of_process =
        capture_doublings(&process, now, (uint64_t)PROCESS_DOUBLING * PROCESS_PERIOD_NS);
    uint64_t most = of_lock > of_process ? of_lock : of_process;
    unsigned bits = LEAST_WEIGHT_BITS + (most < MOST_DOUBLINGS ? (unsigned)most : MOST_DOUBLINGS);
    if (most && *weight_ns >> bits == 0) {
        random_state = (random_state + now) * UINT64_C(6364136223846793005) + 1;
        if (random_state >> (64 - bits) >= *weight_ns)
            return false;
        *weight_ns = UINT64_C(1) << bits;
    }
    capture_spend(lock, now, LOCK_PERIOD_NS);
    capture_spend(&process, now, PROCESS_PERIOD_NS);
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

/* Not memcpy(), which a sanitizer intercepts and would fault for crossing frames. Returns the end.
 */
static uint64_t *copy_words(uint64_t *to, const void *from, size_t size)
{
    typedef uint64_t __attribute__((may_alias)) any_word;
    const volatile any_word *words = from;
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = words[i];
    return to + size / sizeof *to;
}

/* Sends the bytes from `end` down to `start` as pieces. Returns how many, or -1 if one was lost. */
static int send_pieces(enum agent_record_type type, uintptr_t start, uintptr_t end)
{
    int count = 0;
    for (size_t size; end > start; end -= size) {
        size = end - start < AGENT_LONGEST_STACK ? end - start : AGENT_LONGEST_STACK;
        struct agent_record *record = channel_reserve(type, size);
        if (!record)
            return -1;
        copy_words((uint64_t *)(record + 1), (const void *)(end - size), size);
        record->depth = (uint16_t)count++;
        record->time = agent_monotonic();
        channel_commit();
    }
    return count;
}

/* Returns as send_pieces() does. The buffers are shared, since the thread's stack may be small. */
static int send_script(uintptr_t stack_start, uintptr_t stack_end)
{
    static struct {
        uint64_t words[LONGEST_SCRIPT / sizeof(uint64_t)];
        _Atomic bool is_taken;
    } buffers[SCRIPT_BUFFERS];
    for (size_t i = 0; script_may_run() && i < SCRIPT_BUFFERS; i++) {
        if (atomic_exchange(&buffers[i].is_taken, true))
            continue;
        uint8_t *bytes = (uint8_t *)buffers[i].words;
        size_t size = script_capture(bytes, LONGEST_SCRIPT, stack_start, stack_end);
        while (size % sizeof(uint64_t))
            bytes[size++] = 0;
        int count = send_pieces(RECORD_SCRIPT_PIECE, (uintptr_t)bytes, (uintptr_t)bytes + size);
        buffers[i].is_taken = false;
        return count;
    }
    return 0;
}

size_t capture_stack(enum agent_record_type type, const void *fields, size_t size, uint64_t now)
{
    const size_t most = (size_t)AGENT_LONGEST_STACK * (now ? 1 : AGENT_STACK_PIECES);
    struct agent_stack stack = {0};
    save_registers(stack.registers);
    uintptr_t start = stack.registers[1];
    size_t depth = own_stack_end(start) - start;
    int script_pieces = send_script(start, start + depth);
    stack.script_pieces = script_pieces > 0 ? (uint64_t)script_pieces : 0;
    depth = depth < most ? depth & ~(size_t)7 : most;
    size_t inner = depth < AGENT_LONGEST_STACK ? depth : AGENT_LONGEST_STACK;
    int pieces = send_pieces(RECORD_STACK_PIECE, start + inner, start + depth);
    struct agent_record *record = channel_reserve(type, size + sizeof stack + inner);
    if (!record)
        return 0;
    uint64_t *to = copy_words((uint64_t *)(record + 1), fields, size);
    to = copy_words(to, &stack, sizeof stack);
    copy_words(to, (const void *)start, inner);
    record->depth = pieces > 0 ? (uint16_t)pieces : 0;
    record->time = now ? now : agent_monotonic();
    channel_commit();
    return depth;
}
