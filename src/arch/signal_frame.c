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

/* Without SA_SIGINFO an i386 frame does not describe the stack. It holds the stack pointer twice,
 * and the segments of a 32-bit process. */
static uint64_t outer_sp_of_old_frame(uint64_t sp, const uint8_t *stack, size_t size)
{
    enum {
        TO_CS = 32,
        TO_SECOND_SP = 40,
        TO_SS = 44,
        USER_CODE = 0x23,
        USER_DATA = 0x2b,
    };
    for (size_t at = -sp % 4; at + TO_SS + 4 <= size; at += 4) {
        uint64_t outer = word_at(stack + at, true);
        if (word_at(stack + at + TO_CS, true) == USER_CODE &&
            word_at(stack + at + TO_SS, true) == USER_DATA &&
            word_at(stack + at + TO_SECOND_SP, true) == outer && outer - sp >= size)
            return outer;
    }
    return 0;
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
    return narrow ? outer_sp_of_old_frame(sp, stack, size) : 0;
}
