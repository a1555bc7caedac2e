/* Loads, stores and moves of vectors and of their parts. */
#include "emulate/x86/numbers.h"
#include "emulate/x86/rules.h"

static void run_move(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = vector_read(emulator, form, 1);
    vector_write(emulator, form, &value, form->element);
}

/* movd and movq: the rest becomes 0. */
static void run_move_low(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = vector_read(emulator, form, 1), value = vector_of_zeros();
    bytes_copy(&value, 0, &source, 0, form->element);
    vector_write(emulator, form, &value, form->element);
}

/* movss and movsd: between registers the rest is kept. */
static void run_move_scalar(struct emulator *emulator, const struct form *form)
{
    if (form->mask && form->memory_size) {
        run_unknown(emulator, form);
    } else if (form->memory_size) {
        run_move_low(emulator, form);
    } else {
        struct slot_value value = first_source(emulator, form), low = second_source(emulator, form);
        bytes_copy(&value, 0, &low, 0, form->element);
        numbers_write(emulator, form, value);
    }
}

/* The variant is the offset of the half that is loaded or stored. */
static void run_move_half(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = second_source(emulator, form);
    struct slot_value value = form->stores ? source : first_source(emulator, form);
    bool downward = form->stores || form->mnemonic == ZYDIS_MNEMONIC_MOVHLPS ||
                    form->mnemonic == ZYDIS_MNEMONIC_VMOVHLPS;
    bytes_copy(&value, downward ? 0 : form->variant, &source, downward ? form->variant : 0, 8);
    vector_write(emulator, form, &value, 8);
}

/* The variant is the size of what is repeated. */
static void run_broadcast(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = vector_read(emulator, form, 1);
    for (unsigned at = form->variant; at < sizeof value.bytes; at *= 2)
        bytes_copy(&value, at, &value, 0, at);
    vector_write(emulator, form, &value, form->element);
}

/* The variant is the size of the part. */
static void run_extract(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = vector_read(emulator, form, 1), value = vector_of_zeros();
    unsigned start = (unsigned)form->immediate * form->variant % form->operands[1].size;
    bytes_copy(&value, 0, &source, start, form->variant);
    vector_write(emulator, form, &value, form->element);
}

static void run_insert(struct emulator *emulator, const struct form *form)
{
    struct slot_value value = first_source(emulator, form), part = second_source(emulator, form);
    unsigned at = (unsigned)form->immediate * form->variant % form->operands[0].size;
    bytes_copy(&value, at, &part, 0, form->variant);
    vector_write(emulator, form, &value, form->element);
}

enum {
    SIGNED = 0x80
};

/* The variant is the size of the source's elements, and whether they are signed. */
static void run_extend(struct emulator *emulator, const struct form *form)
{
    struct slot_value source = vector_read(emulator, form, 1), value = {0};
    unsigned narrow = form->variant & ~SIGNED;
    for (unsigned i = 0; i < form->operands[0].size / form->element; i++) {
        struct scalar element = element_read(&source, i, narrow);
        if (form->variant & SIGNED)
            element.bits = (uint64_t)sign_extended(element.bits, narrow);
        element_write(&value, i, form->element, element);
    }
    vector_write(emulator, form, &value, form->element);
}

/* Gathers and scatters. The variant is the size of an index. AVX2 has its mask in a vector. */
static void run_indexed(struct emulator *emulator, const struct form *form)
{
    unsigned data_slot = form->operands[form->stores ? 1 : 0].slot;
    unsigned mask_slot = form->mask ? form->mask : form->operands[2].slot;
    unsigned size = form->element, width = form->operands[form->stores ? 1 : 0].size;
    struct slot_value data = emulator->vectors[data_slot - SLOT_VECTORS];
    const struct slot_value *indexes = &emulator->vectors[form->index - SLOT_VECTORS];
    struct scalar mask =
        form->mask ? write_mask(emulator, form)
                   : vector_signs(&emulator->vectors[mask_slot - SLOT_VECTORS], size, width);
    unsigned count = LESSER(width / size, form->index_width / form->variant);
    for (unsigned i = 0; i < count; i++) {
        if (mask.known && !(mask.bits >> i & 1))
            continue;
        struct scalar index = element_read(indexes, i, form->variant);
        index = (struct scalar){(uint64_t)sign_extended(index.bits, form->variant),
                                index.known && mask.known};
        struct scalar address = address_with_index(emulator, form, index);
        if (form->stores)
            scalar_store(emulator, address, size, element_read(&data, i, size));
        else
            element_write(&data, i, size, scalar_load(emulator, address, size));
    }
    struct slot_value value = vector_of_zeros();
    emulator_set(emulator, mask_slot, &value);
    bytes_copy(&value, 0, &data, 0, count * size);
    if (!form->stores)
        emulator_set(emulator, data_slot, &value);
}

static void run_zero_upper(struct emulator *emulator, const struct form *form)
{
    (void)form;
    struct slot_value zeros = vector_of_zeros();
    for (size_t i = 0; i < 16; i++)
        bytes_copy(&emulator->vectors[i], LANE, &zeros, 0, sizeof zeros.bytes - LANE);
}

#define EXTEND(sizes, from, to)                                                                    \
    TWINS(MOVES, PMOVZX##sizes, run_extend, from, to),                                             \
        TWINS(MOVES, PMOVSX##sizes, run_extend, from | SIGNED, to)
#define PART(name, size, element)                                                                  \
    SHUFFLES(VEXTRACTI##name, run_extract, size, element),                                         \
        SHUFFLES(VEXTRACTF##name, run_extract, size, element),                                     \
        SHUFFLES(VINSERTI##name, run_insert, size, element),                                       \
        SHUFFLES(VINSERTF##name, run_insert, size, element),                                       \
        MOVES(VBROADCASTI##name, run_broadcast, size, element),                                    \
        MOVES(VBROADCASTF##name, run_broadcast, size, element)
#define ELEMENT(letter, size)                                                                      \
    TWINS(SHUFFLES, PEXTR##letter, run_extract, size, size),                                       \
        TWINS(SHUFFLES, PINSR##letter, run_insert, size, size),                                    \
        MOVES(VPBROADCAST##letter, run_broadcast, size, size)
#define INDEXED(index, index_size)                                                                 \
    MOVES(VPGATHER##index##D, run_indexed, index_size, 4),                                         \
        MOVES(VPGATHER##index##Q, run_indexed, index_size, 8),                                     \
        MOVES(VGATHER##index##PS, run_indexed, index_size, 4),                                     \
        MOVES(VGATHER##index##PD, run_indexed, index_size, 8),                                     \
        MOVES(VPSCATTER##index##D, run_indexed, index_size, 4),                                    \
        MOVES(VPSCATTER##index##Q, run_indexed, index_size, 8),                                    \
        MOVES(VSCATTER##index##PS, run_indexed, index_size, 4),                                    \
        MOVES(VSCATTER##index##PD, run_indexed, index_size, 8)

const struct mnemonic_rule vector_move_rules[] = {
    TWINS(MOVES, MOVDQA, run_move, 0, 8),
    TWINS(MOVES, MOVDQU, run_move, 0, 8),
    TWINS(MOVES, LDDQU, run_move, 0, 8),
    TWINS(MOVES, MOVNTDQ, run_move, 0, 8),
    TWINS(MOVES, MOVNTDQA, run_move, 0, 8),
    TWINS(MOVES, MOVNTPS, run_move, 0, 4),
    TWINS(MOVES, MOVNTPD, run_move, 0, 8),
    TWINS(MOVES, MOVAPS, run_move, 0, 4),
    TWINS(MOVES, MOVUPS, run_move, 0, 4),
    TWINS(MOVES, MOVAPD, run_move, 0, 8),
    TWINS(MOVES, MOVUPD, run_move, 0, 8),
    MOVES(VMOVDQA32, run_move, 0, 4),
    MOVES(VMOVDQA64, run_move, 0, 8),
    MOVES(VMOVDQU8, run_move, 0, 1),
    MOVES(VMOVDQU16, run_move, 0, 2),
    MOVES(VMOVDQU32, run_move, 0, 4),
    MOVES(VMOVDQU64, run_move, 0, 8),
    TWINS(MOVES, MOVD, run_move_low, 0, 4),
    TWINS(MOVES, MOVQ, run_move_low, 0, 8),
    TWINS(MOVES, MOVSS, run_move_scalar, SCALAR, 4),
    TWINS(MOVES, MOVSD, run_move_scalar, SCALAR, 8),
    TWINS(SHUFFLES, MOVLPS, run_move_half, 0, 8),
    TWINS(SHUFFLES, MOVLPD, run_move_half, 0, 8),
    TWINS(SHUFFLES, MOVHPS, run_move_half, 8, 8),
    TWINS(SHUFFLES, MOVHPD, run_move_half, 8, 8),
    TWINS(SHUFFLES, MOVLHPS, run_move_half, 8, 8),
    TWINS(SHUFFLES, MOVHLPS, run_move_half, 8, 8),
    MOVES(VBROADCASTSS, run_broadcast, 4, 4),
    MOVES(VBROADCASTSD, run_broadcast, 8, 8),
    TWINS(SHUFFLES, EXTRACTPS, run_extract, 4, 4),
    ELEMENT(B, 1),
    ELEMENT(W, 2),
    ELEMENT(D, 4),
    ELEMENT(Q, 8),
    PART(128, 16, 8),
    PART(32X4, 16, 4),
    PART(64X2, 16, 8),
    PART(32X8, 32, 4),
    PART(64X4, 32, 8),
    EXTEND(BW, 1, 2),
    EXTEND(BD, 1, 4),
    EXTEND(BQ, 1, 8),
    EXTEND(WD, 2, 4),
    EXTEND(WQ, 2, 8),
    EXTEND(DQ, 4, 8),
    INDEXED(D, 4),
    INDEXED(Q, 8),
    MOVES(VZEROUPPER, run_zero_upper, 0, 0),
    {0},
};
