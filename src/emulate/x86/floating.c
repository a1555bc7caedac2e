/* Floating-point arithmetic, in the default rounding mode. Results that the control register or
 * the processor's own rules for NaNs could change are unknown. */
#include "emulate/x86/vectors.h"

#include <float.h>
#include <math.h>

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
    SCALAR = 0x80,
};

/* The variant of a fused multiplication holds its order of operands in the operation's bits. */
enum fused {
    ORDER_132,
    ORDER_213,
    ORDER_231,
    NEGATES_PRODUCT = 0x10,
    NEGATES_ADDEND = 0x20,
};

static bool is_ordinary(double number, unsigned size)
{
    return number == 0 || fabs(number) >= (size == 4 ? FLT_MIN : DBL_MIN);
}

/* NAN when it is not known. */
static double number_at(const struct slot_value *vector, unsigned index, unsigned size)
{
    struct scalar element = element_read(vector, index, size);
    float narrow;
    double number;
    memcpy(&narrow, &element.bits, sizeof narrow);
    memcpy(&number, &element.bits, sizeof number);
    number = size == 4 ? narrow : number;
    return element.known && is_ordinary(number, size) ? number : NAN;
}

static struct scalar bits_of(double number, unsigned size)
{
    struct scalar value = {0, is_ordinary(number, size)};
    float narrow = (float)number;
    memcpy(&value.bits, size == 4 ? (void *)&narrow : &number, size);
    return value;
}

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

static unsigned element_count(const struct form *form)
{
    return form->variant & SCALAR ? 1 : form->width / form->element;
}

/* A scalar instruction masks only its first element, which vector_write() does not know. */
static bool is_masked_scalar(const struct form *form)
{
    return form->variant & SCALAR && (form->mask || form->operands[0].type == OPERAND_MASK);
}

static void run_floating(struct emulator *emulator, const struct form *form)
{
    if (is_masked_scalar(form)) {
        run_unknown(emulator, form);
        return;
    }
    struct slot_value value = first_source(emulator, form), b = second_source(emulator, form);
    unsigned size = form->element;
    for (unsigned i = 0; i < element_count(form); i++)
        element_write(&value, i, size,
                      apply(form, number_at(&value, i, size), number_at(&b, i, size)));
    comparison_write(emulator, form, &value);
}

static void run_fused(struct emulator *emulator, const struct form *form)
{
    static const uint8_t orders[][3] = {{0, 2, 1}, {1, 0, 2}, {1, 2, 0}};
    if (is_masked_scalar(form)) {
        run_unknown(emulator, form);
        return;
    }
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
        double result = size == 4 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
        element_write(&sources[0], i, size, bits_of(result, size));
    }
    vector_write(emulator, form, &sources[0], size);
}

static void run_compare(struct emulator *emulator, const struct form *form)
{
    struct slot_value first = first_source(emulator, form), second = second_source(emulator, form);
    double a = number_at(&first, 0, form->element), b = number_at(&second, 0, form->element);
    flags_write(emulator, form, (a < b ? CARRY : 0) | (a == b ? ZERO : 0),
                isunordered(a, b) ? 0 : STATUS_FLAGS);
}

static void run_to_integer(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = vector_read(emulator, form, 1);
    double number = number_at(&source, 0, form->element);
    bool fits = fabs(number) < (form->operands[0].size == 8 ? 0x1p63 : 0x1p31);
    operand_write(emulator, form, 0, fits ? KNOWN((uint64_t)(int64_t)number) : UNKNOWN);
}

static void run_from_integer(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = first_source(emulator, form);
    struct scalar source = operand_read(emulator, form, form->count - 1);
    int64_t integer = sign_extended(source.bits, form->operands[form->count - 1].size);
    double number = form->element == 4 ? (float)integer : (double)integer;
    element_write(&value, 0, form->element,
                  source.known ? bits_of(number, form->element) : UNKNOWN);
    vector_write(emulator, form, &value, form->element);
}

/* Between float and double. The element is the result's. */
static void run_convert(struct emulator *emulator, const struct form *form)
{
    if (is_masked_scalar(form)) {
        run_unknown(emulator, form);
        return;
    }
    struct slot_value value = first_source(emulator, form), source = second_source(emulator, form);
    double number = number_at(&source, 0, form->element == 4 ? 8 : 4);
    element_write(&value, 0, form->element, bits_of(number, form->element));
    vector_write(emulator, form, &value, form->element);
}

#define FORMATS(kind, name, run, variant)                                                          \
    kind(name##SS, run, (variant) | SCALAR, 4), kind(name##SD, run, (variant) | SCALAR, 8),        \
        kind(name##PS, run, variant, 4), kind(name##PD, run, variant, 8)
#define ARITHMETIC(name, variant)                                                                  \
    FORMATS(COMPUTES, name, run_floating, variant),                                                \
        FORMATS(COMPUTES, V##name, run_floating, variant)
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
    TWINS(COMPUTES, CVTTSS2SI, run_to_integer, 0, 4),
    TWINS(COMPUTES, CVTTSD2SI, run_to_integer, 0, 8),
    TWINS(COMPUTES, CVTSI2SS, run_from_integer, 0, 4),
    TWINS(COMPUTES, CVTSI2SD, run_from_integer, 0, 8),
    TWINS(COMPUTES, CVTSD2SS, run_convert, SCALAR, 4),
    TWINS(COMPUTES, CVTSS2SD, run_convert, SCALAR, 8),
    {0},
};
