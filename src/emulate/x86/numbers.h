/* Floating-point elements as numbers, in the default rounding mode. Values that the control
 * register or the processor's own rules for NaNs could change are unknown. */
#pragma once

#include "emulate/x86/vectors.h"

#include <float.h>
#include <math.h>

enum {
    SCALAR = 0x80 /* in a rule's variant: it works on the first element alone */
};

static inline bool is_ordinary(double number, unsigned size)
{
    return number == 0 || fabs(number) >= (size == 4 ? FLT_MIN : DBL_MIN);
}

/* NAN when it is not known. */
static inline double number_at(const struct slot_value *vector, unsigned index, unsigned size)
{
    struct scalar element = element_read(vector, index, size);
    float narrow;
    double number;
    memcpy(&narrow, &element.bits, sizeof narrow);
    memcpy(&number, &element.bits, sizeof number);
    number = size == 4 ? narrow : number;
    return element.known && is_ordinary(number, size) ? number : NAN;
}

static inline struct scalar bits_of(double number, unsigned size)
{
    struct scalar value = {0, is_ordinary(number, size)};
    float narrow = (float)number;
    memcpy(&value.bits, size == 4 ? (void *)&narrow : &number, size);
    return value;
}

static inline unsigned element_count(const struct form *form)
{
    return form->variant & SCALAR ? 1 : form->width / form->element;
}

/* Writes the first operand. The mask of a scalar instruction covers only its first element. */
static inline void numbers_write(struct emulator *emulator, const struct form *form,
                                 struct slot_value value)
{
    if (!(form->variant & SCALAR) || !form->mask) {
        vector_write(emulator, form, &value, form->element);
        return;
    }
    struct scalar mask = write_mask(emulator, form);
    struct slot_value before = vector_read(emulator, form, 0);
    if (!mask.known || !(mask.bits & 1))
        element_write(&value, 0, form->element,
                      !mask.known           ? UNKNOWN
                      : form->zeroes_masked ? KNOWN(0)
                                            : element_read(&before, 0, form->element));
    struct form unmasked = *form;
    unmasked.mask = 0;
    vector_write(emulator, &unmasked, &value, form->element);
}
