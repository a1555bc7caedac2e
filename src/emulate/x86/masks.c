/* The instructions of AVX-512's mask registers. */
#include "emulate/x86/rules.h"
#include "emulate/x86/state.h"

enum mask_operation {
    MOVE,
    NOT,
    AND,
    AND_NOT,
    OR,
    XOR,
    XNOR,
    JOIN,
    LEFT,
    RIGHT,
};

static void run_mask(struct emulator *emulator, const struct form *form)
{
    enum mask_operation operation = form->variant;
    struct scalar first = operand_read(emulator, form, 1);
    struct scalar second = operation > NOT ? operand_read(emulator, form, 2) : KNOWN(0);
    if (form->has_equal_sources && (operation == XOR || operation == XNOR))
        first = second = KNOWN(0);
    uint64_t a = truncated(first.bits, form->element), b = second.bits;
    unsigned half = 4 * form->element, count = (uint8_t)b;
    uint64_t results[] = {
        [MOVE] = a,
        [NOT] = ~a,
        [AND] = a & b,
        [AND_NOT] = ~a & b,
        [OR] = a | b,
        [XOR] = a ^ b,
        [XNOR] = ~(a ^ b),
        [JOIN] = a << half | (b & low_bits(half)),
        [LEFT] = count < 64 ? a << count : 0,
        [RIGHT] = count < 64 ? a >> count : 0,
    };
    operand_write(
        emulator, form, 0,
        (struct scalar){truncated(results[operation], form->element), first.known && second.known});
}

static void run_mask_test(struct emulator *emulator, const struct form *form)
{
    struct scalar a = operand_read(emulator, form, 0), b = operand_read(emulator, form, 1);
    uint64_t zero_if = form->variant == OR ? a.bits | b.bits : a.bits & b.bits;
    uint64_t carry_if = form->variant == OR ? ~zero_if : ~a.bits & b.bits;
    flags_write(emulator, form,
                (truncated(zero_if, form->element) ? 0 : ZERO) |
                    (truncated(carry_if, form->element) ? 0 : CARRY),
                a.known && b.known ? STATUS_FLAGS : 0);
}

#define EACH_SIZE(name, run, variant)                                                              \
    COMPUTES(name##B, run, variant, 1), COMPUTES(name##W, run, variant, 2),                        \
        COMPUTES(name##D, run, variant, 4), COMPUTES(name##Q, run, variant, 8)

const struct mnemonic_rule mask_rules[] = {
    EACH_SIZE(KMOV, run_mask, MOVE),
    EACH_SIZE(KNOT, run_mask, NOT),
    EACH_SIZE(KAND, run_mask, AND),
    EACH_SIZE(KANDN, run_mask, AND_NOT),
    EACH_SIZE(KOR, run_mask, OR),
    EACH_SIZE(KXOR, run_mask, XOR),
    EACH_SIZE(KXNOR, run_mask, XNOR),
    EACH_SIZE(KSHIFTL, run_mask, LEFT),
    EACH_SIZE(KSHIFTR, run_mask, RIGHT),
    EACH_SIZE(KORTEST, run_mask_test, OR),
    EACH_SIZE(KTEST, run_mask_test, AND),
    COMPUTES(KUNPCKBW, run_mask, JOIN, 2),
    COMPUTES(KUNPCKWD, run_mask, JOIN, 4),
    COMPUTES(KUNPCKDQ, run_mask, JOIN, 8),
    {0},
};
