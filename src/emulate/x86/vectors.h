/* Vector operands and their elements. */
#pragma once

#include "emulate/x86/state.h"

#include <string.h>

enum {
    LANE = 16 /* most shuffles stay within one */
};

static inline struct scalar element_read(const struct slot_value *vector, unsigned index,
                                         unsigned size)
{
    unsigned at = index * size;
    return (struct scalar){truncated(vector->words[at / 8] >> at % 8 * 8, size),
                           (vector->known >> at & low_bits(size)) == low_bits(size)};
}

static inline void element_write(struct slot_value *vector, unsigned index, unsigned size,
                                 struct scalar value)
{
    unsigned at = index * size, shift = at % 8 * 8;
    uint64_t *word = &vector->words[at / 8], bytes = low_bits(size) << at;
    *word = (*word & ~(low_bits(8 * size) << shift)) | truncated(value.bits, size) << shift;
    vector->known = value.known ? vector->known | bytes : vector->known & ~bytes;
}

static inline void bytes_copy(struct slot_value *to, unsigned at, const struct slot_value *from,
                              unsigned start, unsigned size)
{
    memmove(to->bytes + at, from->bytes + start, size);
    to->known = (to->known & ~(low_bits(size) << at)) | (from->known >> start & low_bits(size))
                                                            << at;
}

/* All bytes known to be 0. */
static inline struct slot_value vector_of_zeros(void)
{
    return (struct slot_value){.known = UINT64_MAX};
}

/* Any operand. What lies beyond its size is 0, unless it is a vector register. */
struct slot_value vector_read(struct emulator *emulator, const struct form *form, unsigned index);
/* The last two operands before any immediate, which are the sources in SSE and AVX alike. */
struct slot_value first_source(struct emulator *emulator, const struct form *form);
struct slot_value second_source(struct emulator *emulator, const struct form *form);
/* Writes the first operand under the write mask, whose bits stand for elements of that size. */
void vector_write(struct emulator *emulator, const struct form *form,
                  const struct slot_value *value, unsigned element);
/* All ones without a write mask. */
struct scalar write_mask(const struct emulator *emulator, const struct form *form);
/* Writes a comparison's outcome: `truths` has all ones or all zeros in each element. */
void comparison_write(struct emulator *emulator, const struct form *form,
                      const struct slot_value *truths);
/* The highest bit of each element. */
struct scalar vector_signs(const struct slot_value *vector, unsigned element, unsigned width);
