/* Conversions between integers, floats and doubles, and rounding. */
#include "emulate/x86/numbers.h"
#include "emulate/x86/rules.h"

/* A packed conversion's variant, with the size of the source's elements. */
enum conversion {
    SIZE_BITS = 0x0f,
    FROM_INTEGER = 0x10,
    TO_INTEGER = 0x20,
    TRUNCATES = 0x40,
};

static struct scalar integer_of(const struct form *form, double number, unsigned size)
{
    number = form->variant & TRUNCATES ? trunc(number) : rint(number);
    bool fits = fabs(number) < (size == 8 ? 0x1p63 : 0x1p31);
    return fits ? KNOWN((uint64_t)(int64_t)number) : UNKNOWN;
}

static struct scalar number_of(struct scalar integer, unsigned integer_size, unsigned size)
{
    int64_t value = sign_extended(integer.bits, integer_size);
    return integer.known ? bits_of(size == 4 ? (float)value : (double)value, size) : UNKNOWN;
}

static void run_to_integer(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = vector_read(emulator, form, 1);
    operand_write(emulator, form, 0,
                  integer_of(form, number_at(&source, 0, form->element), form->operands[0].size));
}

static void run_from_integer(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = first_source(emulator, form);
    struct scalar source = operand_read(emulator, form, form->count - 1);
    element_write(&value, 0, form->element,
                  number_of(source, form->operands[form->count - 1].size, form->element));
    vector_write(emulator, form, &value, form->element);
}

/* Between float and double. The element is the result's. */
static void run_scalar(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = first_source(emulator, form), source = second_source(emulator, form);
    double number = number_at(&source, 0, form->element == 4 ? 8 : 4);
    element_write(&value, 0, form->element, bits_of(number, form->element));
    numbers_write(emulator, form, value);
}

static void run_packed(struct emulator *emulator, const struct form *form)
{
    if (form->mask || form->broadcasts) {
        run_unknown(emulator, form);
        return;
    }
    struct slot_value source = vector_read(emulator, form, 1), value = vector_of_zeros();
    unsigned from = form->variant & SIZE_BITS, to = form->element;
    unsigned count = LESSER(form->operands[0].size / to, form->operands[1].size / from);
    for (unsigned i = 0; i < count; i++) {
        double number = number_at(&source, i, from);
        element_write(&value, i, to,
                      form->variant & FROM_INTEGER
                          ? number_of(element_read(&source, i, from), from, to)
                      : form->variant & TO_INTEGER ? integer_of(form, number, to)
                                                   : bits_of(number, to));
    }
    vector_write(emulator, form, &value, to);
}

static void run_round(struct emulator *emulator, const struct form *form)
{
    static double (*const modes[])(double) = {rint, floor, ceil, trunc, rint, rint, rint, rint};
    struct slot_value value = first_source(emulator, form), source = second_source(emulator, form);
    bool keeps_fraction = form->immediate & 0xf0;
    for (unsigned i = 0; i < element_count(form); i++) {
        double number = modes[form->immediate & 7](number_at(&source, i, form->element));
        element_write(&value, i, form->element,
                      keeps_fraction ? UNKNOWN : bits_of(number, form->element));
    }
    numbers_write(emulator, form, value);
}

#define ROUNDING(name)                                                                             \
    COMPUTES(name##SS, run_round, SCALAR, 4), COMPUTES(name##SD, run_round, SCALAR, 8),            \
        COMPUTES(name##PS, run_round, 0, 4), COMPUTES(name##PD, run_round, 0, 8)

const struct mnemonic_rule conversion_rules[] = {
    TWINS(COMPUTES, CVTSS2SI, run_to_integer, 0, 4),
    TWINS(COMPUTES, CVTSD2SI, run_to_integer, 0, 8),
    TWINS(COMPUTES, CVTTSS2SI, run_to_integer, TRUNCATES, 4),
    TWINS(COMPUTES, CVTTSD2SI, run_to_integer, TRUNCATES, 8),
    TWINS(COMPUTES, CVTSI2SS, run_from_integer, 0, 4),
    TWINS(COMPUTES, CVTSI2SD, run_from_integer, 0, 8),
    TWINS(COMPUTES, CVTSD2SS, run_scalar, SCALAR, 4),
    TWINS(COMPUTES, CVTSS2SD, run_scalar, SCALAR, 8),
    TWINS(COMPUTES, CVTPD2PS, run_packed, 8, 4),
    TWINS(COMPUTES, CVTPS2PD, run_packed, 4, 8),
    TWINS(COMPUTES, CVTDQ2PS, run_packed, FROM_INTEGER | 4, 4),
    TWINS(COMPUTES, CVTDQ2PD, run_packed, FROM_INTEGER | 4, 8),
    TWINS(COMPUTES, CVTPS2DQ, run_packed, TO_INTEGER | 4, 4),
    TWINS(COMPUTES, CVTPD2DQ, run_packed, TO_INTEGER | 8, 4),
    TWINS(COMPUTES, CVTTPS2DQ, run_packed, TO_INTEGER | TRUNCATES | 4, 4),
    TWINS(COMPUTES, CVTTPD2DQ, run_packed, TO_INTEGER | TRUNCATES | 8, 4),
    ROUNDING(ROUND),
    ROUNDING(VROUND),
    ROUNDING(VRNDSCALE),
    {0},
};
