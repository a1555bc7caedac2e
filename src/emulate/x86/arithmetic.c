/* Integer moves and arithmetic. */
#include "emulate/x86/rules.h"
#include "emulate/x86/state.h"

enum binary {
    ADD,
    ADC,
    SUB,
    SBB,
    CMP,
    AND,
    TEST,
    OR,
    XOR,
};

enum signedness {
    UNSIGNED,
    SIGNED
};

static void run_move(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 1);
    if (form->variant == SIGNED)
        value.bits = (uint64_t)sign_extended(value.bits, form->operands[1].size);
    operand_write(emulator, form, 0, value);
}

static void run_address(struct emulator *emulator, const struct form *form)
{
    operand_write(emulator, form, 0, address_of_operand(emulator, form));
}

/* Writes the flags and returns the result. */
static struct scalar combine(struct emulator *emulator, const struct form *form, enum binary binary,
                             struct scalar left, struct scalar right)
{
    unsigned size = form->operands[0].size;
    struct scalar carry = binary == ADC || binary == SBB ? flag_read(emulator, CARRY) : KNOWN(0);
    uint64_t a = truncated(left.bits, size), b = truncated(right.bits, size);
    uint64_t result, carries = 0, overflows = 0;
    if (binary <= ADC) {
        result = a + b + carry.bits;
        carries = (a & b) | ((a | b) & ~result);
        overflows = ~(a ^ b) & (a ^ result);
    } else if (binary <= CMP) {
        result = a - b - carry.bits;
        carries = (~a & b) | (~(a ^ b) & result);
        overflows = (a ^ b) & (a ^ result);
    } else {
        result = binary <= TEST ? a & b : binary == OR ? a | b : a ^ b;
    }
    bool known = left.known && right.known && carry.known;
    flags_write(emulator, form,
                flags_of_result(result, size) | (sign_of(carries, size) ? CARRY : 0) |
                    (sign_of(overflows, size) ? OVERFLOW : 0),
                known ? STATUS_FLAGS : 0);
    return (struct scalar){result, known};
}

static void run_binary(struct emulator *emulator, const struct form *form)
{
    enum binary binary = form->variant;
    bool cancels = form->has_equal_sources && (binary == XOR || binary == SUB || binary == SBB);
    struct scalar left = cancels ? KNOWN(0) : operand_read(emulator, form, 0);
    struct scalar right = cancels ? KNOWN(0) : operand_read(emulator, form, 1);
    struct scalar result = combine(emulator, form, binary, left, right);
    if (binary != CMP && binary != TEST)
        operand_write(emulator, form, 0, result);
}

static void run_count(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 0);
    operand_write(emulator, form, 0, combine(emulator, form, form->variant, value, KNOWN(1)));
}

static void run_negate(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 0);
    operand_write(emulator, form, 0, combine(emulator, form, SUB, KNOWN(0), value));
}

static void run_not(struct emulator *emulator, const struct form *form)
{
    struct scalar value = operand_read(emulator, form, 0);
    operand_write(emulator, form, 0, (struct scalar){~value.bits, value.known});
}

/* xchg, and xadd with the variant ADD. Memory is always the first operand, and is written first. */
static void run_exchange(struct emulator *emulator, const struct form *form)
{
    struct scalar first = operand_read(emulator, form, 0), second = operand_read(emulator, form, 1);
    if (form->variant == ADD)
        second = combine(emulator, form, ADD, first, second);
    operand_write(emulator, form, 0, second);
    if (!form->has_equal_sources)
        operand_write(emulator, form, 1, first);
}

static void run_compare_exchange(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    struct scalar found = operand_read(emulator, form, 0);
    struct scalar difference =
        combine(emulator, form, CMP, general_read(emulator, RAX, size), found);
    bool equal = !truncated(difference.bits, size);
    if (!difference.known || equal)
        operand_write(emulator, form, 0,
                      difference.known ? operand_read(emulator, form, 1) : UNKNOWN);
    else if (form->stores)
        operand_write(emulator, form, 0, found);
    if (!difference.known || !equal)
        general_write(emulator, RAX, size, difference.known ? found : UNKNOWN);
}

static __int128 widened(uint64_t bits, unsigned size, enum signedness signedness)
{
    return signedness == SIGNED ? (__int128)sign_extended(bits, size) : truncated(bits, size);
}

static void write_pair(struct emulator *emulator, unsigned size, uint64_t high, uint64_t low,
                       bool known)
{
    if (size == 1) {
        general_write(emulator, RAX, 2, (struct scalar){high << 8 | (uint8_t)low, known});
        return;
    }
    general_write(emulator, RAX, size, (struct scalar){low, known});
    general_write(emulator, RDX, size, (struct scalar){high, known});
}

static void run_multiply(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    bool has_immediate = form->operands[2].type == OPERAND_IMMEDIATE;
    struct scalar a = operand_read(emulator, form, has_immediate ? 2 : 0);
    struct scalar b =
        form->count == 1 ? general_read(emulator, RAX, size) : operand_read(emulator, form, 1);
    unsigned __int128 product = (unsigned __int128)widened(a.bits, size, form->variant) *
                                (unsigned __int128)widened(b.bits, size, form->variant);
    bool known = a.known && b.known;
    bool fits = product == (unsigned __int128)widened((uint64_t)product, size, form->variant);
    if (form->count == 1)
        write_pair(emulator, size, (uint64_t)(product >> 8 * size), (uint64_t)product, known);
    else
        operand_write(emulator, form, 0, (struct scalar){(uint64_t)product, known});
    flags_write(emulator, form, fits ? 0 : CARRY | OVERFLOW, known ? CARRY | OVERFLOW : 0);
}

static void run_multiply_pair(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    struct scalar a = general_read(emulator, RDX, size), b = operand_read(emulator, form, 2);
    unsigned __int128 product = (unsigned __int128)a.bits * b.bits;
    bool known = a.known && b.known;
    operand_write(emulator, form, 1, (struct scalar){(uint64_t)product, known});
    operand_write(emulator, form, 0, (struct scalar){(uint64_t)(product >> 8 * size), known});
}

static void run_divide(struct emulator *emulator, const struct form *form)
{
    unsigned size = form->operands[0].size;
    struct scalar by = operand_read(emulator, form, 0);
    struct scalar low = general_read(emulator, RAX, GREATER(size, 2));
    struct scalar high =
        size == 1 ? (struct scalar){low.bits >> 8, low.known} : general_read(emulator, RDX, size);
    unsigned __int128 dividend = (unsigned __int128)widened(high.bits, size, form->variant)
                                     << 8 * size |
                                 truncated(low.bits, size);
    __int128 divisor = widened(by.bits, size, form->variant);
    bool known = by.known && low.known && high.known && divisor;
    unsigned __int128 quotient = 0;
    if (known && form->variant == UNSIGNED)
        quotient = dividend / (unsigned __int128)divisor;
    else if (known)
        quotient = divisor == -1 ? -dividend : (unsigned __int128)((__int128)dividend / divisor);
    uint64_t remainder = (uint64_t)(dividend - quotient * (unsigned __int128)divisor);
    write_pair(emulator, size, remainder, (uint64_t)quotient, known);
    flags_write(emulator, form, 0, 0);
}

static void run_widen(struct emulator *emulator, const struct form *form)
{
    struct scalar value = general_read(emulator, RAX, form->element);
    value.bits = (uint64_t)sign_extended(value.bits, form->element);
    general_write(emulator, RAX, 2 * form->element, value);
}

static void run_spread_sign(struct emulator *emulator, const struct form *form)
{
    struct scalar value = general_read(emulator, RAX, form->element);
    value.bits = sign_of(value.bits, form->element) ? UINT64_MAX : 0;
    general_write(emulator, RDX, form->element, value);
}

const struct mnemonic_rule arithmetic_rules[] = {
    MOVES(MOV, run_move, UNSIGNED, 0),
    MOVES(MOVNTI, run_move, UNSIGNED, 0),
    MOVES(MOVZX, run_move, UNSIGNED, 0),
    MOVES(MOVSX, run_move, SIGNED, 0),
    MOVES(MOVSXD, run_move, SIGNED, 0),
    COMPUTES(LEA, run_address, 0, 0),
    COMPUTES(ADD, run_binary, ADD, 0),
    COMPUTES(ADC, run_binary, ADC, 0),
    COMPUTES(SUB, run_binary, SUB, 0),
    COMPUTES(SBB, run_binary, SBB, 0),
    COMPUTES(CMP, run_binary, CMP, 0),
    COMPUTES(AND, run_binary, AND, 0),
    COMPUTES(TEST, run_binary, TEST, 0),
    COMPUTES(OR, run_binary, OR, 0),
    COMPUTES(XOR, run_binary, XOR, 0),
    COMPUTES(INC, run_count, ADD, 0),
    COMPUTES(DEC, run_count, SUB, 0),
    COMPUTES(NEG, run_negate, 0, 0),
    COMPUTES(NOT, run_not, 0, 0),
    COMPUTES(XADD, run_exchange, ADD, 0),
    COMPUTES(XCHG, run_exchange, XOR, 0),
    COMPUTES(CMPXCHG, run_compare_exchange, 0, 0),
    COMPUTES(MUL, run_multiply, UNSIGNED, 0),
    COMPUTES(IMUL, run_multiply, SIGNED, 0),
    COMPUTES(MULX, run_multiply_pair, 0, 0),
    COMPUTES(DIV, run_divide, UNSIGNED, 0),
    COMPUTES(IDIV, run_divide, SIGNED, 0),
    COMPUTES(CBW, run_widen, 0, 1),
    COMPUTES(CWDE, run_widen, 0, 2),
    COMPUTES(CDQE, run_widen, 0, 4),
    COMPUTES(CWD, run_spread_sign, 0, 2),
    COMPUTES(CDQ, run_spread_sign, 0, 4),
    COMPUTES(CQO, run_spread_sign, 0, 8),
    {0},
};
