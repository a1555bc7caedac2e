/* Integer arithmetic, logic and comparisons on the elements of vectors. */
#include "emulate/x86/rules.h"
#include "emulate/x86/vectors.h"

enum packed {
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_HALVES,
    AND,
    AND_NOT,
    OR,
    XOR,
    LEAST_UNSIGNED,
    LEAST_SIGNED,
    MOST_UNSIGNED,
    MOST_SIGNED,
    LEFT,
    RIGHT,
    RIGHT_SIGNED,
    /* Comparisons. */
    EQUAL,
    GREATER_THAN,
    SHARE_BITS,
    SHARE_NO_BITS,
    BY_IMMEDIATE_SIGNED,
    BY_IMMEDIATE_UNSIGNED,
};

static bool predicate_holds(int64_t predicate, int order)
{
    bool holds[] = {order == 0, order < 0, order <= 0, false};
    return holds[predicate & 3] != ((predicate & 4) != 0);
}

static uint64_t apply(const struct form *form, uint64_t a, uint64_t b)
{
    unsigned size = form->element, width = 8 * size;
    int64_t signed_a = sign_extended(a, size), signed_b = sign_extended(b, size);
    switch ((enum packed)form->variant) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case MULTIPLY_HALVES:
        return truncated(a, 4) * truncated(b, 4);
    case AND:
        return a & b;
    case AND_NOT:
        return ~a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case LEAST_UNSIGNED:
        return LESSER(a, b);
    case LEAST_SIGNED:
        return signed_a < signed_b ? a : b;
    case MOST_UNSIGNED:
        return GREATER(a, b);
    case MOST_SIGNED:
        return signed_a > signed_b ? a : b;
    case LEFT:
        return b < width ? a << b : 0;
    case RIGHT:
        return b < width ? a >> b : 0;
    case RIGHT_SIGNED:
        return (uint64_t)(signed_a >> LESSER(b, width - 1));
    case EQUAL:
        return -(uint64_t)(a == b);
    case GREATER_THAN:
        return -(uint64_t)(signed_a > signed_b);
    case SHARE_BITS:
        return -(uint64_t)((a & b) != 0);
    case SHARE_NO_BITS:
        return -(uint64_t)((a & b) == 0);
    case BY_IMMEDIATE_SIGNED:
        return -(uint64_t)predicate_holds(form->immediate, COMPARE(signed_a, signed_b));
    default:
        return -(uint64_t)predicate_holds(form->immediate, COMPARE(a, b));
    }
}

static void run_packed(struct emulator *emulator, const struct form *form)
{
    struct slot_value a = first_source(emulator, form), b = second_source(emulator, form);
    enum packed packed = form->variant;
    if (form->has_equal_sources && (packed == XOR || packed == SUBTRACT || packed == EQUAL))
        a = b = vector_of_zeros();
    struct slot_value value = {0};
    unsigned size = form->element;
    for (unsigned i = 0; a.known & b.known & low_bits(form->width) && i < form->width / size; i++) {
        struct scalar x = element_read(&a, i, size), y = element_read(&b, i, size);
        element_write(&value, i, size,
                      (struct scalar){apply(form, x.bits, y.bits), x.known && y.known});
    }
    comparison_write(emulator, form, &value);
}

/* All elements by one count. */
static void run_shift(struct emulator *emulator, const struct form *form)
{
    bool by_immediate = form->operands[form->count].type == OPERAND_IMMEDIATE;
    struct slot_value last = second_source(emulator, form);
    struct slot_value value = by_immediate ? last : first_source(emulator, form);
    struct scalar by = by_immediate ? KNOWN((uint8_t)form->immediate) : element_read(&last, 0, 8);
    for (unsigned i = 0; i < form->width / form->element; i++) {
        struct scalar x = element_read(&value, i, form->element);
        element_write(&value, i, form->element,
                      (struct scalar){apply(form, x.bits, by.bits), x.known && by.known});
    }
    vector_write(emulator, form, &value, form->element);
}

static void run_ternary_logic(struct emulator *emulator, const struct form *form)
{
    struct slot_value a = vector_read(emulator, form, 0), b = vector_read(emulator, form, 1),
                      c = vector_read(emulator, form, 2);
    uint8_t table = (uint8_t)form->immediate;
    bool is_constant = table == 0 || table == UINT8_MAX;
    struct slot_value value = {.known = is_constant ? UINT64_MAX : a.known & b.known & c.known};
    for (unsigned row = 0; row < 8; row++)
        for (unsigned i = 0; table >> row & 1 && i < form->width / 8; i++)
            value.words[i] |= (row & 4 ? a.words[i] : ~a.words[i]) &
                              (row & 2 ? b.words[i] : ~b.words[i]) &
                              (row & 1 ? c.words[i] : ~c.words[i]);
    vector_write(emulator, form, &value, form->element);
}

static void run_signs(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = vector_read(emulator, form, 1);
    operand_write(emulator, form, 0, vector_signs(&value, form->element, form->width));
}

/* The variant says whether only the signs are tested. */
static void run_test(struct emulator *emulator, const struct form *form)
{
    struct slot_value a = first_source(emulator, form), b = second_source(emulator, form);
    uint64_t both = 0, only_second = 0;
    uint64_t tested = !form->variant       ? UINT64_MAX
                      : form->element == 8 ? 0x8000000000000000
                                           : 0x8000000080000000;
    for (unsigned i = 0; i < form->width / 8; i++) {
        both |= a.words[i] & b.words[i] & tested;
        only_second |= ~a.words[i] & b.words[i] & tested;
    }
    bool known = !(low_bits(form->width) & ~(a.known & b.known));
    flags_write(emulator, form, (both ? 0 : ZERO) | (only_second ? 0 : CARRY),
                known ? STATUS_FLAGS : 0);
}

#define UP_TO_D(name, run, variant)                                                                \
    TWINS(COMPUTES, name##B, run, variant, 1), TWINS(COMPUTES, name##W, run, variant, 2),          \
        TWINS(COMPUTES, name##D, run, variant, 4)
#define UP_TO_Q(name, variant)                                                                     \
    UP_TO_D(name, run_packed, variant), TWINS(COMPUTES, name##Q, run_packed, variant, 8)
#define EXTREME(name, variant)                                                                     \
    UP_TO_D(name, run_packed, variant), COMPUTES(V##name##Q, run_packed, variant, 8)
#define TO_MASK(name, variant)                                                                     \
    COMPUTES(name##B, run_packed, variant, 1), COMPUTES(name##W, run_packed, variant, 2),          \
        COMPUTES(name##D, run_packed, variant, 4), COMPUTES(name##Q, run_packed, variant, 8)
#define LOGIC(name, variant)                                                                       \
    TWINS(COMPUTES, P##name, run_packed, variant, 8),                                              \
        TWINS(COMPUTES, name##PS, run_packed, variant, 4),                                         \
        TWINS(COMPUTES, name##PD, run_packed, variant, 8),                                         \
        COMPUTES(VP##name##D, run_packed, variant, 4),                                             \
        COMPUTES(VP##name##Q, run_packed, variant, 8)
#define SHIFT(name, variant)                                                                       \
    TWINS(COMPUTES, name##W, run_shift, variant, 2),                                               \
        TWINS(COMPUTES, name##D, run_shift, variant, 4),                                           \
        COMPUTES(V##name##Q, run_shift, variant, 8),                                               \
        COMPUTES(V##name##VD, run_packed, variant, 4),                                             \
        COMPUTES(V##name##VQ, run_packed, variant, 8)

const struct mnemonic_rule packed_rules[] = {
    UP_TO_Q(PADD, ADD),
    UP_TO_Q(PSUB, SUBTRACT),
    UP_TO_Q(PCMPEQ, EQUAL),
    UP_TO_Q(PCMPGT, GREATER_THAN),
    EXTREME(PMINU, LEAST_UNSIGNED),
    EXTREME(PMINS, LEAST_SIGNED),
    EXTREME(PMAXU, MOST_UNSIGNED),
    EXTREME(PMAXS, MOST_SIGNED),
    TO_MASK(VPTESTM, SHARE_BITS),
    TO_MASK(VPTESTNM, SHARE_NO_BITS),
    TO_MASK(VPCMP, BY_IMMEDIATE_SIGNED),
    TO_MASK(VPCMPU, BY_IMMEDIATE_UNSIGNED),
    LOGIC(AND, AND),
    LOGIC(ANDN, AND_NOT),
    LOGIC(OR, OR),
    LOGIC(XOR, XOR),
    SHIFT(PSLL, LEFT),
    SHIFT(PSRL, RIGHT),
    SHIFT(PSRA, RIGHT_SIGNED),
    COMPUTES(PSLLQ, run_shift, LEFT, 8),
    COMPUTES(PSRLQ, run_shift, RIGHT, 8),
    TWINS(COMPUTES, PMULLW, run_packed, MULTIPLY, 2),
    TWINS(COMPUTES, PMULLD, run_packed, MULTIPLY, 4),
    COMPUTES(VPMULLQ, run_packed, MULTIPLY, 8),
    TWINS(COMPUTES, PMULUDQ, run_packed, MULTIPLY_HALVES, 8),
    COMPUTES(VPTERNLOGD, run_ternary_logic, 0, 4),
    COMPUTES(VPTERNLOGQ, run_ternary_logic, 0, 8),
    TWINS(COMPUTES, PMOVMSKB, run_signs, 0, 1),
    TWINS(COMPUTES, MOVMSKPS, run_signs, 0, 4),
    TWINS(COMPUTES, MOVMSKPD, run_signs, 0, 8),
    COMPUTES(VPMOVB2M, run_signs, 0, 1),
    COMPUTES(VPMOVD2M, run_signs, 0, 4),
    COMPUTES(VPMOVQ2M, run_signs, 0, 8),
    TWINS(COMPUTES, PTEST, run_test, false, 8),
    COMPUTES(VTESTPS, run_test, true, 4),
    COMPUTES(VTESTPD, run_test, true, 8),
    {0},
};
