/* Floating-point arithmetic and comparisons. */
#include "emulate/x86/numbers.h"
#include "emulate/x86/rules.h"

enum floating {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    LEAST,
    MOST,
    ROOT,
    COMPARISON,
    OPERATION_BITS = 0x0f,
};

/* The variant of a fused multiplication holds its order of operands in the operation's bits. */
enum fused {
    ORDER_132,
    ORDER_213,
    ORDER_231,
    NEGATES_PRODUCT = 0x10,
    NEGATES_ADDEND = 0x20,
    NEGATES_EVEN = 0x40, /* the addends of the even elements, once more; of any addition */
};

/* Neither is a NaN, so only the low bits of the predicate matter. */
static bool predicate_holds(int64_t predicate, double a, double b)
{
    bool holds[] = {a == b, a < b, a <= b, false};
    return holds[predicate & 3] != ((predicate & 4) != 0);
}

/* A float's operation, done on doubles and rounded once more, gives the right float. */
static struct scalar apply(const struct form *form, double a, double b)
{
    enum floating operation = form->variant & OPERATION_BITS;
    if (isnan(b) || (isnan(a) && operation != ROOT))
        return UNKNOWN;
    if (operation == COMPARISON)
        return KNOWN(-(uint64_t)predicate_holds(form->immediate, a, b));
    double result = operation == ADD        ? a + b
                    : operation == SUBTRACT ? a - b
                    : operation == MULTIPLY ? a * b
                    : operation == DIVIDE   ? a / b
                    : operation == LEAST    ? LESSER(a, b)
                    : operation == MOST     ? GREATER(a, b)
                                            : sqrt(b);
    return bits_of(result, form->element);
}

static void run_floating(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = first_source(emulator, form), b = second_source(emulator, form);
    unsigned size = form->element;
    for (unsigned i = 0; i < element_count(form); i++) {
        double second = number_at(&b, i, size);
        second = form->variant & NEGATES_EVEN && i % 2 == 0 ? -second : second;
        element_write(&value, i, size, apply(form, number_at(&value, i, size), second));
    }
    if (form->operands[0].type != OPERAND_MASK) {
        numbers_write(emulator, form, value);
        return;
    }
    if (form->variant & SCALAR) {
        struct slot_value zeros = vector_of_zeros();
        bytes_copy(&value, size, &zeros, 0, LANE - size);
    }
    comparison_write(emulator, form, &value);
}

static void run_fused(struct emulator *emulator, const struct form *form)
{
    static const uint8_t orders[][3] = {{0, 2, 1}, {1, 0, 2}, {1, 2, 0}};
    struct slot_value sources[] = {vector_read(emulator, form, 0), vector_read(emulator, form, 1),
                                   vector_read(emulator, form, 2)};
    const uint8_t *order = orders[form->variant & OPERATION_BITS];
    unsigned size = form->element;
    for (unsigned i = 0; i < element_count(form); i++) {
        double a = number_at(&sources[order[0]], i, size),
               b = number_at(&sources[order[1]], i, size),
               c = number_at(&sources[order[2]], i, size);
        a = form->variant & NEGATES_PRODUCT ? -a : a;
        c = form->variant & NEGATES_ADDEND ? -c : c;
        c = form->variant & NEGATES_EVEN && i % 2 == 0 ? -c : c;
        double result = size == 4 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
        element_write(&sources[0], i, size, bits_of(result, size));
    }
    numbers_write(emulator, form, sources[0]);
}

static void run_compare(struct emulator *emulator, const struct form *form)
{
    struct slot_value first = first_source(emulator, form), second = second_source(emulator, form);
    double a = number_at(&first, 0, form->element), b = number_at(&second, 0, form->element);
    flags_write(emulator, form, (a < b ? CARRY : 0) | (a == b ? ZERO : 0),
                isunordered(a, b) ? 0 : STATUS_FLAGS);
}

/* Each lane of the result has those of the first source's pairs, and then the second's. */
static void run_horizontal(struct emulator *emulator, const struct form *form)
{
    struct slot_value sources[] = {first_source(emulator, form), second_source(emulator, form)};
    struct slot_value value = {0};
    unsigned size = form->element, per_lane = LANE / size;
    for (unsigned i = 0; i < element_count(form); i++) {
        const struct slot_value *from = &sources[2 * (i % per_lane) >= per_lane];
        unsigned pair = i - i % per_lane + 2 * i % per_lane;
        element_write(&value, i, size,
                      apply(form, number_at(from, pair, size), number_at(from, pair + 1, size)));
    }
    vector_write(emulator, form, &value, size);
}

#define FORMATS(kind, name, run, variant)                                                          \
    kind(name##SS, run, (variant) | SCALAR, 4), kind(name##SD, run, (variant) | SCALAR, 8),        \
        kind(name##PS, run, variant, 4), kind(name##PD, run, variant, 8)
#define ARITHMETIC(name, variant)                                                                  \
    FORMATS(COMPUTES, name, run_floating, variant),                                                \
        FORMATS(COMPUTES, V##name, run_floating, variant)
#define PACKED(name, run, variant)                                                                 \
    COMPUTES(name##PS, run, variant, 4), COMPUTES(name##PD, run, variant, 8)
#define ALTERNATING(name, negations)                                                               \
    PACKED(name##132, run_fused, ORDER_132 | (negations)),                                         \
        PACKED(name##213, run_fused, ORDER_213 | (negations)),                                     \
        PACKED(name##231, run_fused, ORDER_231 | (negations))
#define FUSED(name, negations)                                                                     \
    FORMATS(COMPUTES, name##132, run_fused, ORDER_132 | (negations)),                              \
        FORMATS(COMPUTES, name##213, run_fused, ORDER_213 | (negations)),                          \
        FORMATS(COMPUTES, name##231, run_fused, ORDER_231 | (negations))

const struct mnemonic_rule floating_rules[] = {
    ARITHMETIC(ADD, ADD),
    ARITHMETIC(SUB, SUBTRACT),
    ARITHMETIC(MUL, MULTIPLY),
    ARITHMETIC(DIV, DIVIDE),
    ARITHMETIC(MIN, LEAST),
    ARITHMETIC(MAX, MOST),
    ARITHMETIC(SQRT, ROOT),
    ARITHMETIC(CMP, COMPARISON),
    FUSED(VFMADD, 0),
    FUSED(VFMSUB, NEGATES_ADDEND),
    FUSED(VFNMADD, NEGATES_PRODUCT),
    FUSED(VFNMSUB, NEGATES_PRODUCT | NEGATES_ADDEND),
    TWINS(COMPUTES, COMISS, run_compare, 0, 4),
    TWINS(COMPUTES, COMISD, run_compare, 0, 8),
    TWINS(COMPUTES, UCOMISS, run_compare, 0, 4),
    TWINS(COMPUTES, UCOMISD, run_compare, 0, 8),
    TWINS(PACKED, ADDSUB, run_floating, ADD | NEGATES_EVEN),
    TWINS(PACKED, HADD, run_horizontal, ADD),
    TWINS(PACKED, HSUB, run_horizontal, SUBTRACT),
    ALTERNATING(VFMADDSUB, NEGATES_EVEN),
    ALTERNATING(VFMSUBADD, NEGATES_ADDEND | NEGATES_EVEN),
    {0},
};
