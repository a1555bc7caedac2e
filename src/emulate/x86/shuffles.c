/* Instructions that rearrange elements. Each is a function that says where an element of the
 * result comes from. */
#include "emulate/x86/rules.h"
#include "emulate/x86/vectors.h"

struct shuffle {
    const struct form *form;
    struct slot_value first, second;
    unsigned size, per_lane, count, control;
};

typedef struct scalar picker(const struct shuffle *shuffle, unsigned index);

static void run_shuffle(struct emulator *emulator, const struct form *form, picker *pick)
{
    struct shuffle shuffle = {
        .form = form,
        .first = first_source(emulator, form),
        .second = second_source(emulator, form),
        .size = form->element,
        .per_lane = LANE / form->element,
        .count = form->operands[0].size / form->element,
        .control = (uint8_t)form->immediate,
    };
    struct slot_value value = {0};
    for (unsigned i = 0; i < shuffle.count; i++)
        element_write(&value, i, shuffle.size, pick(&shuffle, i));
    vector_write(emulator, form, &value, shuffle.size);
}

#define PICKER(name)                                                                               \
    static picker pick_##name;                                                                     \
    static void run_##name(struct emulator *emulator, const struct form *form)                     \
    {                                                                                              \
        run_shuffle(emulator, form, pick_##name);                                                  \
    }                                                                                              \
    static struct scalar pick_##name(const struct shuffle *shuffle, unsigned index)

/* Element `place` of the lane that holds `index`. */
static struct scalar in_lane(const struct shuffle *shuffle, bool from_second, unsigned index,
                             unsigned place)
{
    return element_read(from_second ? &shuffle->second : &shuffle->first,
                        index - index % shuffle->per_lane + place, shuffle->size);
}

static unsigned two_bits(const struct shuffle *shuffle, unsigned index)
{
    return shuffle->control >> index % 4 * 2 & 3;
}

enum half {
    LOW,
    HIGH,
    WHOLE
};

PICKER(interleave)
{
    unsigned start = shuffle->form->variant == HIGH ? shuffle->per_lane / 2 : 0;
    return in_lane(shuffle, index & 1, index, start + index % shuffle->per_lane / 2);
}

/* Four elements of each lane, by the immediate. */
PICKER(quartet)
{
    unsigned place = index % shuffle->per_lane, start = shuffle->form->variant == HIGH ? 4 : 0;
    return in_lane(shuffle, true, index,
                   place - start < 4 ? start + two_bits(shuffle, place) : place);
}

PICKER(from_both)
{
    bool is_double = shuffle->size == 8;
    return in_lane(shuffle, index & (is_double ? 1 : 2), index,
                   is_double ? shuffle->control >> index & 1 : two_bits(shuffle, index));
}

PICKER(duplicate)
{
    return element_read(&shuffle->second, (index & ~1u) + shuffle->form->variant, shuffle->size);
}

PICKER(bytes)
{
    struct scalar place = element_read(&shuffle->second, index, 1);
    return !place.known        ? UNKNOWN
           : place.bits & 0x80 ? KNOWN(0)
                               : in_lane(shuffle, false, index, place.bits % LANE);
}

PICKER(align)
{
    unsigned place = index % LANE + shuffle->control;
    return place < 2 * LANE ? in_lane(shuffle, place < LANE, index, place % LANE) : KNOWN(0);
}

/* The variant HIGH shifts toward the high end. */
PICKER(shift)
{
    unsigned place = shuffle->form->variant == HIGH ? index % LANE - shuffle->control
                                                    : index % LANE + shuffle->control;
    return place < LANE ? in_lane(shuffle, true, index, place) : KNOWN(0);
}

PICKER(blend)
{
    return element_read(shuffle->control >> index % 8 & 1 ? &shuffle->second : &shuffle->first,
                        index, shuffle->size);
}

/* Across lanes, by an immediate or by the first source. */
PICKER(permute)
{
    struct scalar place = shuffle->form->count == 2
                              ? KNOWN(index - index % 4 + two_bits(shuffle, index))
                              : element_read(&shuffle->first, index, shuffle->size);
    return place.known ? element_read(&shuffle->second, place.bits % shuffle->count, shuffle->size)
                       : UNKNOWN;
}

PICKER(lanes)
{
    unsigned control = shuffle->control >> index / 2 * 4;
    return control & 8 ? KNOWN(0)
                       : element_read(control & 2 ? &shuffle->second : &shuffle->first,
                                      (control & 1) * 2 + index % 2, 8);
}

/* Within lanes, by an immediate or by the second source. */
PICKER(permute_in_lane)
{
    bool is_double = shuffle->size == 8;
    if (shuffle->form->count == 2)
        return in_lane(shuffle, true, index,
                       is_double ? shuffle->control >> index & 1 : two_bits(shuffle, index));
    struct scalar place = element_read(&shuffle->second, index, shuffle->size);
    return place.known
               ? in_lane(shuffle, false, index, (place.bits >> is_double) % shuffle->per_lane)
               : UNKNOWN;
}

PICKER(insert_float)
{
    unsigned from = shuffle->form->memory_size ? 0 : shuffle->control >> 6;
    return shuffle->control >> index & 1          ? KNOWN(0)
           : index == (shuffle->control >> 4 & 3) ? element_read(&shuffle->second, from, 4)
                                                  : element_read(&shuffle->first, index, 4);
}

/* Each lane has the first source's elements, at half their size, and then the second's. The variant
 * says whether they are saturated as signed ones. */
PICKER(narrow)
{
    unsigned half = shuffle->per_lane / 2, place = index % shuffle->per_lane;
    struct scalar wide =
        element_read(place < half ? &shuffle->first : &shuffle->second,
                     index / shuffle->per_lane * half + place % half, 2 * shuffle->size);
    int64_t most = (int64_t)low_bits(8 * shuffle->size - shuffle->form->variant);
    int64_t least = shuffle->form->variant ? -most - 1 : 0;
    int64_t value = sign_extended(wide.bits, 2 * shuffle->size);
    return (struct scalar){(uint64_t)GREATER(LESSER(value, most), least), wide.known};
}

/* By the signs in a third source, which for SSE is xmm0. */
static void run_blend_by_signs(struct emulator *emulator, const struct form *form)
{
    unsigned first = form->clears_upper, size = form->element;
    struct slot_value value = vector_read(emulator, form, first),
                      other = vector_read(emulator, form, first + 1),
                      signs = first ? vector_read(emulator, form, 3) : emulator->vectors[0];
    for (unsigned i = 0; i < form->width / size; i++) {
        struct scalar sign = element_read(&signs, (i + 1) * size - 1, 1);
        if (!sign.known || sign_of(sign.bits, 1))
            element_write(&value, i, size, sign.known ? element_read(&other, i, size) : UNKNOWN);
    }
    vector_write(emulator, form, &value, size);
}

/* For the single source of the byte shifts, which SSE names only once. */
static void run_shift_bytes(struct emulator *emulator, const struct form *form)
{
    struct form twice = *form;
    if (form->count == 1)
        twice.operands[twice.count++] = form->operands[0];
    run_shift(emulator, &twice);
}

#define INTERLEAVE(prefix, suffix, size)                                                           \
    TWINS(SHUFFLES, prefix##L##suffix, run_interleave, LOW, size),                                 \
        TWINS(SHUFFLES, prefix##H##suffix, run_interleave, HIGH, size)

const struct mnemonic_rule shuffle_rules[] = {
    INTERLEAVE(PUNPCK, BW, 1),
    INTERLEAVE(PUNPCK, WD, 2),
    INTERLEAVE(PUNPCK, DQ, 4),
    INTERLEAVE(PUNPCK, QDQ, 8),
    INTERLEAVE(UNPCK, PS, 4),
    INTERLEAVE(UNPCK, PD, 8),
    TWINS(SHUFFLES, PSHUFD, run_quartet, WHOLE, 4),
    TWINS(SHUFFLES, PSHUFLW, run_quartet, LOW, 2),
    TWINS(SHUFFLES, PSHUFHW, run_quartet, HIGH, 2),
    TWINS(SHUFFLES, SHUFPS, run_from_both, 0, 4),
    TWINS(SHUFFLES, SHUFPD, run_from_both, 0, 8),
    TWINS(SHUFFLES, MOVDDUP, run_duplicate, 0, 8),
    TWINS(SHUFFLES, MOVSLDUP, run_duplicate, 0, 4),
    TWINS(SHUFFLES, MOVSHDUP, run_duplicate, 1, 4),
    TWINS(SHUFFLES, PSHUFB, run_bytes, 0, 1),
    TWINS(SHUFFLES, PALIGNR, run_align, 0, 1),
    TWINS(SHUFFLES, PSLLDQ, run_shift_bytes, HIGH, 1),
    TWINS(SHUFFLES, PSRLDQ, run_shift_bytes, LOW, 1),
    TWINS(SHUFFLES, PBLENDW, run_blend, 0, 2),
    TWINS(SHUFFLES, BLENDPS, run_blend, 0, 4),
    TWINS(SHUFFLES, BLENDPD, run_blend, 0, 8),
    SHUFFLES(VPBLENDD, run_blend, 0, 4),
    SHUFFLES(VPERMD, run_permute, 0, 4),
    SHUFFLES(VPERMPS, run_permute, 0, 4),
    SHUFFLES(VPERMQ, run_permute, 0, 8),
    SHUFFLES(VPERMPD, run_permute, 0, 8),
    SHUFFLES(VPERM2I128, run_lanes, 0, 8),
    SHUFFLES(VPERM2F128, run_lanes, 0, 8),
    SHUFFLES(VPERMILPS, run_permute_in_lane, 0, 4),
    SHUFFLES(VPERMILPD, run_permute_in_lane, 0, 8),
    TWINS(SHUFFLES, INSERTPS, run_insert_float, 0, 4),
    TWINS(SHUFFLES, PACKSSWB, run_narrow, true, 1),
    TWINS(SHUFFLES, PACKSSDW, run_narrow, true, 2),
    TWINS(SHUFFLES, PACKUSWB, run_narrow, false, 1),
    TWINS(SHUFFLES, PACKUSDW, run_narrow, false, 2),
    TWINS(COMPUTES, PBLENDVB, run_blend_by_signs, 0, 1),
    TWINS(COMPUTES, BLENDVPS, run_blend_by_signs, 0, 4),
    TWINS(COMPUTES, BLENDVPD, run_blend_by_signs, 0, 8),
    /* These give unknown results, but it matters that they compute nothing. */
    SHUFFLES(VPERMT2D, run_unknown, 0, 4),
    SHUFFLES(VPERMT2Q, run_unknown, 0, 8),
    SHUFFLES(VPERMT2PS, run_unknown, 0, 4),
    SHUFFLES(VPERMT2PD, run_unknown, 0, 8),
    SHUFFLES(VPERMI2D, run_unknown, 0, 4),
    SHUFFLES(VPERMI2Q, run_unknown, 0, 8),
    SHUFFLES(VPERMI2PS, run_unknown, 0, 4),
    SHUFFLES(VPERMI2PD, run_unknown, 0, 8),
    {0},
};
