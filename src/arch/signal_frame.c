#include "arch/signal_frame.h"

#include <string.h>

enum {
    SMALLEST_STACK = 2048,
    LARGEST_STACK = 64 << 20
};

static uint64_t word_at(const uint8_t *bytes, bool narrow)
{
    uint32_t half;
    uint64_t whole;
    if (narrow) {
        memcpy(&half, bytes, sizeof half);
        return half;
    }
    memcpy(&whole, bytes, sizeof whole);
    return whole;
}

uint64_t signal_frame_outer_sp(enum machine machine, uint64_t sp, const uint8_t *stack, size_t size)
{
    /* A ucontext_t holds uc_stack, which describes the alternate stack, and this far after it the
     * saved stack pointer. */
    bool narrow = machine == MACHINE_I386;
    size_t to_saved_sp = narrow ? 40 : machine == MACHINE_X86_64 ? 144 : 416;
    size_t word = narrow ? 4 : 8;

    for (size_t at = -sp % word; at + to_saved_sp + word <= size; at += word) {
        uint64_t base = word_at(stack + at, narrow);
        if (sp - base >= LARGEST_STACK)
            continue;
        uint64_t length = word_at(stack + at + 2 * word, narrow);
        uint64_t outer = word_at(stack + at + to_saved_sp, narrow);
        bool holds_frame = length >= SMALLEST_STACK && length <= LARGEST_STACK &&
                           sp + at + to_saved_sp - base < length;
        bool has_flags = (word_at(stack + at + word, true) & INT32_MAX) <= 1;
        if (holds_frame && has_flags && outer && outer - base >= length)
            return outer;
    }
    return 0;
}
