/* Shifts, rotations, and the counting and picking of bits. */
#include "emulate/x86/rules.h"
#include "emulate/x86/state.h"

enum shift {
    LEFT,
    RIGHT,
    RIGHT_SIGNED,
    ROTATE_LEFT,
    ROTATE_RIGHT,
};

static unsigned shift_count(struct scalar count, unsigned size)
{
    return count.bits & (size == 8 ? 63 : 31);
}

static uint64_t shifted(enum shift shift, uint64_t bits, unsigned count, unsigned size)
{
    unsigned width = 8 * size, turn = count % width;
    switch (shift) {
    case LEFT:
        return bits << count;
    case RIGHT:
        return bits >> count;
    case RIGHT_SIGNED:
        return (uint64_t)(sign_extended(bits, size) >> count);
    case ROTATE_LEFT:
        return bits << turn | bits >> (width - turn) % width;
    default:
        return bits >> turn | bits << (width - turn) % width;
    }
}

static void run_shift(struct emulator *emulator, const struct form *form)
{
    enum shift shift = form->variant;
    unsigned size = form->operands[0].size;
    struct scalar value = operand_read(emulator, form, 0), by = operand_read(emulator, form, 1);
    unsigned count = shift_count(by, size);
    struct scalar result = {shifted(shift, value.bits, count, size), value.known && by.known};
    operand_write(emulator, form, 0, result);
    if (by.known && !count)
        return;
    uint64_t nearly = shifted(shift, value.bits, count ? count - 1 : 0, size);
    bool carry = shift == LEFT || shift == ROTATE_LEFT ? sign_of(nearly, size) : nearly & 1;
    uint32_t known = SIGN | ZERO | PARITY | (count < 8 * size ? CARRY : 0);
    flags_write(emulator, form, flags_of_result(result.bits, size) | (carry ? CARRY : 0),
                result.known ? known : 0);
}

/* Those of BMI2, which leave the flags alone. */
static void run_plain_shift(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    struct scalar value = operand_read(emulator, form, 1), by = operand_read(emulator, form, 2);
    operand_write(emulator, form, 0,
                  (struct scalar){shifted(form->variant, value.bits, shift_count(by, size), size),
                                  value.known && by.known});
}

static void run_double_shift(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size, width = 8 * size;
    struct scalar value = operand_read(emulator, form, 0), fill = operand_read(emulator, form, 1);
    struct scalar by = operand_read(emulator, form, 2);
    unsigned count = shift_count(by, size);
    if (count && count < width)
        value.bits = form->variant == LEFT ? value.bits << count | fill.bits >> (width - count)
                                           : value.bits >> count | fill.bits << (width - count);
    value.known &= fill.known && by.known && count < width;
    operand_write(emulator, form, 0, value);
    if (!by.known || count)
        flags_write(emulator, form, flags_of_result(value.bits, size),
                    value.known ? SIGN | ZERO | PARITY : 0);
}

static void run_bit_test(struct emulator *emulator, const struct form *form)
{
    if (form->loads && form->count == 2) {
        /* The bit may lie anywhere beyond the operand. */
        memory_note(emulator, UNKNOWN, 0, form->stores);
        flags_write(emulator, form, 0, 0);
        return;
    }
    struct scalar value = operand_read(emulator, form, 0), place = operand_read(emulator, form, 1);
    uint64_t bit = UINT64_C(1) << place.bits % (8 * form->operands[0].size);
    value.known &= place.known;
    flags_write(emulator, form, value.bits & bit ? CARRY : 0, value.known ? CARRY : 0);
    value.bits = form->mnemonic == ZYDIS_MNEMONIC_BTS   ? value.bits | bit
                 : form->mnemonic == ZYDIS_MNEMONIC_BTR ? value.bits & ~bit
                                                        : value.bits ^ bit;
    if (form->mnemonic != ZYDIS_MNEMONIC_BT)
        operand_write(emulator, form, 0, value);
}

static void run_bit_scan(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 1), place = UNKNOWN;
    if (value.known && value.bits)
        place = KNOWN((uint64_t)(form->variant == RIGHT ? __builtin_ctzll(value.bits)
                                                        : 63 - __builtin_clzll(value.bits)));
    operand_write(emulator, form, 0, place);
    flags_write(emulator, form, value.bits ? 0 : ZERO, value.known ? ZERO : 0);
}

static void run_bit_count(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 1);
    int width = 8 * form->operands[0].size, count = __builtin_popcountll(value.bits);
    uint32_t carry = 0;
    if (form->mnemonic != ZYDIS_MNEMONIC_POPCNT) {
        carry = value.bits ? 0 : CARRY;
        count = !value.bits              ? width
                : form->variant == RIGHT ? __builtin_ctzll(value.bits)
                                         : __builtin_clzll(value.bits) - (64 - width);
    }
    operand_write(emulator, form, 0, (struct scalar){(uint64_t)count, value.known});
    flags_write(emulator, form, carry | (count ? 0 : ZERO), value.known ? CARRY | ZERO : 0);
}

static void run_byte_swap(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, form->count - 1);
    value.bits = __builtin_bswap64(value.bits) >> (64 - 8 * form->operands[0].size);
    operand_write(emulator, form, 0, value);
}

static uint64_t moved_bits(uint64_t bits, uint64_t mask, bool deposits)
{
    uint64_t result = 0;
    for (uint64_t dense = 1; mask; mask &= mask - 1, dense <<= 1) {
        uint64_t sparse = mask & -mask;
        if (bits & (deposits ? dense : sparse))
            result |= deposits ? sparse : dense;
    }
    return result;
}

static void run_bit_field(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    struct scalar first = operand_read(emulator, form, 1);
    struct scalar second = form->count > 2 ? operand_read(emulator, form, 2) : KNOWN(0);
    uint64_t a = first.bits, b = second.bits, result;
    uint32_t known = SIGN | ZERO | OVERFLOW;
    switch (form->mnemonic) {
    case ZYDIS_MNEMONIC_ANDN:
        result = ~a & b;
        break;
    case ZYDIS_MNEMONIC_BLSR:
        result = a & (a - 1);
        break;
    case ZYDIS_MNEMONIC_BLSI:
        result = a & -a;
        break;
    case ZYDIS_MNEMONIC_BLSMSK:
        result = a ^ (a - 1);
        break;
    case ZYDIS_MNEMONIC_BZHI:
        result = a & low_bits((uint8_t)b);
        break;
    case ZYDIS_MNEMONIC_BEXTR:
        result = (uint8_t)b < 64 ? a >> (uint8_t)b & low_bits((uint8_t)(b >> 8)) : 0;
        known = ZERO;
        break;
    default:
        result = moved_bits(a, b, form->mnemonic == ZYDIS_MNEMONIC_PDEP);
    }
    bool is_known = first.known && second.known;
    operand_write(emulator, form, 0, (struct scalar){result, is_known});
    flags_write(emulator, form, flags_of_result(result, size), is_known ? known : 0);
}

const struct mnemonic_rule bit_rules[] = {
    COMPUTES(SHL, run_shift, LEFT, 0),
    COMPUTES(SHR, run_shift, RIGHT, 0),
    COMPUTES(SAR, run_shift, RIGHT_SIGNED, 0),
    COMPUTES(ROL, run_shift, ROTATE_LEFT, 0),
    COMPUTES(ROR, run_shift, ROTATE_RIGHT, 0),
    COMPUTES(SHLX, run_plain_shift, LEFT, 0),
    COMPUTES(SHRX, run_plain_shift, RIGHT, 0),
    COMPUTES(SARX, run_plain_shift, RIGHT_SIGNED, 0),
    COMPUTES(RORX, run_plain_shift, ROTATE_RIGHT, 0),
    COMPUTES(SHLD, run_double_shift, LEFT, 0),
    COMPUTES(SHRD, run_double_shift, RIGHT, 0),
    COMPUTES(BT, run_bit_test, 0, 0),
    COMPUTES(BTS, run_bit_test, 0, 0),
    COMPUTES(BTR, run_bit_test, 0, 0),
    COMPUTES(BTC, run_bit_test, 0, 0),
    COMPUTES(BSF, run_bit_scan, RIGHT, 0),
    COMPUTES(BSR, run_bit_scan, LEFT, 0),
    COMPUTES(TZCNT, run_bit_count, RIGHT, 0),
    COMPUTES(LZCNT, run_bit_count, LEFT, 0),
    COMPUTES(POPCNT, run_bit_count, 0, 0),
    COMPUTES(BSWAP, run_byte_swap, 0, 0),
    COMPUTES(MOVBE, run_byte_swap, 0, 0),
    COMPUTES(ANDN, run_bit_field, 0, 0),
    COMPUTES(BLSR, run_bit_field, 0, 0),
    COMPUTES(BLSI, run_bit_field, 0, 0),
    COMPUTES(BLSMSK, run_bit_field, 0, 0),
    COMPUTES(BZHI, run_bit_field, 0, 0),
    COMPUTES(BEXTR, run_bit_field, 0, 0),
    COMPUTES(PDEP, run_bit_field, 0, 0),
    COMPUTES(PEXT, run_bit_field, 0, 0),
    {0},
};
