/* Conditions, jumps, the stack, and string instructions. */
#include "emulate/x86/rules.h"
#include "emulate/x86/state.h"

/* A condition's code is as in the encoding: the lowest bit turns it around. */
static struct scalar condition(const struct emulator *emulator, unsigned code)
{
    static const uint32_t tested[] = {
        OVERFLOW, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, SIGN | OVERFLOW, SIGN | OVERFLOW | ZERO};
    uint32_t needed = tested[code / 2], set = emulator->flags & needed;
    bool holds = code < 12 ? set != 0 : !(set & SIGN) != !(set & OVERFLOW) || set & ZERO;
    return (struct scalar){holds != (code & 1), (emulator->known_flags & needed) == needed};
}

static void go_to(struct emulator *emulator, struct scalar target)
{
    if (target.known)
        emulator->pc = target.bits;
    else
        emulator->outcome = STEP_UNDECIDED;
}

static struct scalar target_of(struct emulator *emulator, const struct form *form)
{
    return form->operation.is_indirect
               ? operand_read(emulator, form, 0)
               : KNOWN(emulator->pc + (uint64_t)(int64_t)form->operation.distance);
}

static void run_branch(struct emulator *emulator, const struct form *form)
{
    struct scalar taken = condition(emulator, form->variant);
    if (!taken.known || taken.bits)
        go_to(emulator, taken.known ? target_of(emulator, form) : UNKNOWN);
}

static void run_set(struct emulator *emulator, const struct form *form)
{
    operand_write(emulator, form, 0, condition(emulator, form->variant));
}

static void run_select(struct emulator *emulator, const struct form *form)
{
    struct scalar chosen = condition(emulator, form->variant);
    struct scalar other = operand_read(emulator, form, 1);
    struct scalar value = chosen.bits ? other : operand_read(emulator, form, 0);
    operand_write(emulator, form, 0, chosen.known ? value : UNKNOWN);
}

static void push(struct emulator *emulator, struct scalar value)
{
    emulator->general[RSP] -= 8;
    scalar_store(emulator, general_read(emulator, RSP, 8), 8, value);
}

static struct scalar pop(struct emulator *emulator)
{
    struct scalar value = scalar_load(emulator, general_read(emulator, RSP, 8), 8);
    emulator->general[RSP] += 8;
    return value;
}

static void run_jump(struct emulator *emulator, const struct form *form)
{
    go_to(emulator, target_of(emulator, form));
}

static void run_call(struct emulator *emulator, const struct form *form)
{
    struct scalar target = target_of(emulator, form);
    push(emulator, KNOWN(emulator->pc));
    go_to(emulator, target);
}

static void run_return(struct emulator *emulator, const struct form *form)
{
    go_to(emulator, pop(emulator));
    emulator->general[RSP] += (uint16_t)form->immediate;
}

static void run_push(struct emulator *emulator, const struct form *form)
{
    if (form->operands[0].size == 8)
        push(emulator, operand_read(emulator, form, 0));
    else
        emulator->outcome = STEP_STOPPED;
}

static void run_pop(struct emulator *emulator, const struct form *form)
{
    if (form->operands[0].size == 8)
        operand_write(emulator, form, 0, pop(emulator));
    else
        emulator->outcome = STEP_STOPPED;
}

static void run_leave(struct emulator *emulator, const struct form *form)
{
    (void)form;
    general_write(emulator, RSP, 8, general_read(emulator, RBP, 8));
    general_write(emulator, RBP, 8, pop(emulator));
}

static void run_prefetch(struct emulator *emulator, const struct form *form)
{
    memory_note(emulator, address_of_operand(emulator, form), 1, false);
}

enum string_operation {
    COPY,
    FILL
};

/* A repeated one does a line's worth in each step, and stays where it is until it is through. */
static void run_string(struct emulator *emulator, const struct form *form)
{
    struct scalar left = form->operation.is_repeated ? general_read(emulator, RCX, 8) : KNOWN(1);
    struct scalar backward = flag_read(emulator, DIRECTION);
    struct scalar to = general_read(emulator, RDI, 8), from = general_read(emulator, RSI, 8);
    if (!left.known || !backward.known || backward.bits) {
        emulator->outcome = STEP_STOPPED;
        return;
    }
    bool overlaps = form->variant == COPY && to.bits - from.bits < LINE_SIZE;
    uint64_t count = LESSER(left.bits, overlaps ? 1 : LINE_SIZE / form->element);
    unsigned size = (unsigned)count * form->element;
    if (!size)
        return;
    struct slot_value value = {0};
    if (form->variant == COPY) {
        value.known = memory_load(emulator, from, value.bytes, size);
        emulator->general[RSI] += size;
    } else {
        struct scalar pattern = general_read(emulator, RAX, form->element);
        for (unsigned i = 0; i < size; i++)
            value.bytes[i] = (uint8_t)(pattern.bits >> i % form->element * 8);
        value.known = pattern.known ? low_bits(size) : 0;
    }
    memory_store(emulator, to, value.bytes, size, value.known);
    emulator->general[RDI] += size;
    if (form->operation.is_repeated && (emulator->general[RCX] -= count))
        emulator->pc -= form->operation.size;
}

#define CONDITION(suffix, code)                                                                    \
    RULE(J##suffix, run_branch, code, 0, OPERATION_BRANCH),                                        \
        COMPUTES(SET##suffix, run_set, code, 0), COMPUTES(CMOV##suffix, run_select, code, 0)

const struct mnemonic_rule string_movsd_rule = MOVES(MOVSD, run_string, COPY, 4);

const struct mnemonic_rule control_rules[] = {
    CONDITION(O, 0),
    CONDITION(NO, 1),
    CONDITION(B, 2),
    CONDITION(NB, 3),
    CONDITION(Z, 4),
    CONDITION(NZ, 5),
    CONDITION(BE, 6),
    CONDITION(NBE, 7),
    CONDITION(S, 8),
    CONDITION(NS, 9),
    CONDITION(P, 10),
    CONDITION(NP, 11),
    CONDITION(L, 12),
    CONDITION(NL, 13),
    CONDITION(LE, 14),
    CONDITION(NLE, 15),
    RULE(JMP, run_jump, 0, 0, OPERATION_JUMP),
    RULE(CALL, run_call, 0, 0, OPERATION_CALL),
    RULE(RET, run_return, 0, 0, OPERATION_RETURN),
    RULE(SYSCALL, run_unknown, 0, 0, OPERATION_SYSTEM_CALL),
    RULE(UD0, run_unknown, 0, 0, OPERATION_STOP),
    RULE(UD1, run_unknown, 0, 0, OPERATION_STOP),
    RULE(UD2, run_unknown, 0, 0, OPERATION_STOP),
    RULE(PREFETCHT0, run_prefetch, 0, 0, OPERATION_PREFETCH),
    RULE(PREFETCHT1, run_prefetch, 0, 0, OPERATION_PREFETCH),
    RULE(PREFETCHT2, run_prefetch, 0, 0, OPERATION_PREFETCH),
    RULE(PREFETCHNTA, run_prefetch, 0, 0, OPERATION_PREFETCH),
    RULE(PREFETCHW, run_prefetch, 0, 0, OPERATION_PREFETCH),
    MOVES(PUSH, run_push, 0, 0),
    MOVES(POP, run_pop, 0, 0),
    MOVES(LEAVE, run_leave, 0, 0),
    MOVES(MOVSB, run_string, COPY, 1),
    MOVES(MOVSW, run_string, COPY, 2),
    MOVES(MOVSQ, run_string, COPY, 8),
    MOVES(STOSB, run_string, FILL, 1),
    MOVES(STOSW, run_string, FILL, 2),
    MOVES(STOSD, run_string, FILL, 4),
    MOVES(STOSQ, run_string, FILL, 8),
    {0},
};
