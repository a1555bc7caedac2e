#include "unwind/rule.h"

#include "arch/frames/frame_aarch64.h"
#include "arch/frames/stack_flow.h"

#include <dwarf.h>

struct rule *rule_new(const struct convention *convention, enum rule_kind kind)
{
    struct rule *rule = xcalloc(1, sizeof *rule + REGISTER_COUNT * sizeof *rule->saved);
    rule->kind = kind;
    rule->cfa_register = (uint8_t)convention->sp;
    rule->return_register = (uint8_t)convention->link;
    return rule;
}

struct rule *rule_shrink(struct rule *rule)
{
    return xrealloc(rule, 1, sizeof *rule + rule->saved_count * sizeof *rule->saved);
}

static void rule_save(struct rule *rule, unsigned number, int64_t offset)
{
    rule->saved[rule->saved_count++] = (struct saved_register){number, (int32_t)offset};
}

const struct saved_register *rule_find_saved(const struct rule *rule, unsigned number)
{
    for (unsigned i = 0; i < rule->saved_count; i++)
        if (rule->saved[i].number == number)
            return &rule->saved[i];
    return NULL;
}

void rule_free(struct rule *rule)
{
    while (rule && rule->computed) {
        struct computed_register *next = rule->computed->next;
        free(rule->computed);
        rule->computed = next;
    }
    free(rule);
}

static void compute(struct rule *rule, unsigned number, const Dwarf_Op *operations, size_t length)
{
    struct computed_register *entry = xmalloc(sizeof *entry + length * sizeof *operations);
    *entry = (struct computed_register){rule->computed, number, length};
    memcpy(entry->operations, operations, length * sizeof *operations);
    rule->computed = entry;
}

static void add_register(const struct convention *convention, Dwarf_Frame *frame, unsigned number,
                         struct rule *rule)
{
    Dwarf_Op room[3], *operations;
    size_t length;
    uint64_t bit = UINT64_C(1) << number;
    if (dwarf_frame_register(frame, (int)number, room, &operations, &length))
        return;
    if (!length) {
        /* libdw also calls a register undefined when the table says nothing of it. */
        if (operations && number == rule->return_register)
            rule->kind = RULE_ROOT;
        if (number != convention->pc && (bit & convention->preserved || number == convention->link))
            rule->kept |= bit;
        return;
    }
    bool from_cfa = operations[0].atom == DW_OP_call_frame_cfa;
    if (from_cfa && length == 1)
        rule_save(rule, number, 0);
    else if (from_cfa && length == 2 && operations[1].atom == DW_OP_plus_uconst)
        rule_save(rule, number, (int64_t)operations[1].number);
    else if (!(from_cfa && length == 2 && number == convention->sp))
        compute(rule, number, operations, length);
}

/* The tables of glibc's lazy binding on AArch64 leave out the pair of words that the stub pushed,
 * and so put the return address in the caller's frame. */
static void include_pushed_link(const struct convention *convention, struct rule *rule)
{
    const struct saved_register *link = rule_find_saved(rule, convention->link);
    int32_t pair = 2 * (int32_t)convention->word;
    if (convention->link == convention->pc || rule->signal || rule->computed || !link ||
        rule->cfa_register != convention->sp || link->offset != (int32_t)convention->word ||
        __builtin_add_overflow(rule->cfa_offset, pair, &rule->cfa_offset))
        return;
    for (unsigned i = 0; i < rule->saved_count; i++)
        rule->saved[i].offset = (int32_t)((int64_t)rule->saved[i].offset - pair);
    if (!rule->cfa_offset) {
        rule->saved_count = 0;
        rule->kept = convention->preserved | UINT64_C(1) << convention->link;
    }
}

struct rule *rule_from_cfi(const struct convention *convention, Dwarf_CFI *cfi, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *cfa;
    size_t length;
    bool signal;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
        dwarf_frame_cfa(frame, &cfa, &length) || !length)
        return NULL;
    int column = dwarf_frame_info(frame, NULL, NULL, &signal);
    if (column < 0 || column > (int)convention->pc)
        return NULL;

    struct rule *rule = rule_new(convention, RULE_STEP);
    rule->signal = signal;
    rule->return_register = (uint8_t)column;
    for (unsigned number = 0; number <= convention->pc; number++)
        add_register(convention, frame, number, rule);
    if (length == 1 && cfa->atom == DW_OP_bregx && cfa->number <= convention->pc) {
        rule->cfa_register = (uint8_t)cfa->number;
        rule->cfa_offset = (int32_t)cfa->number2;
    } else {
        compute(rule, COMPUTES_CFA, cfa, length);
    }
    include_pushed_link(convention, rule);
    return rule_shrink(rule);
}

struct rule *rule_from_trampoline(const struct code_view *code, uint64_t address)
{
    int32_t offsets[REGISTER_COUNT];
    if (!signal_frame_at(code, address, offsets))
        return NULL;
    const struct convention *convention = convention_of(code->machine);
    struct rule *rule = rule_new(convention, RULE_STEP);
    rule->signal = rule->planted = true;
    rule->return_register = (uint8_t)convention->pc;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (offsets[number] >= 0)
            rule_save(rule, number, offsets[number]);
    return rule;
}

struct rule *rule_from_shape(const struct convention *convention, const struct frame_shape *shape)
{
    struct rule *rule = rule_new(convention, RULE_STEP);
    int64_t cfa = shape->return_slot.offset + convention->word;
    if (shape->return_slot.base == BASE_FP)
        rule->cfa_register = (uint8_t)convention->fp;
    rule->cfa_offset = (int32_t)cfa;
    rule_save(rule, convention->pc, -(int64_t)convention->word);
    if (shape->fp_kept)
        rule->kept = UINT64_C(1) << convention->fp;
    else if (shape->fp_slot.base == shape->return_slot.base)
        rule_save(rule, convention->fp, shape->fp_slot.offset - cfa);
    return rule_shrink(rule);
}

static void add_aarch64_register(struct rule *rule, unsigned number, struct aarch64_saved saved,
                                 struct stack_value cfa)
{
    if (saved.is_kept)
        rule->kept |= UINT64_C(1) << number;
    else if (saved.slot.base == cfa.base)
        rule_save(rule, number, saved.slot.offset - cfa.offset);
}

struct rule *rule_from_exit(const struct code_view *code, uint64_t address, bool is_return)
{
    const struct convention *convention = convention_of(code->machine);
    struct frame_shape shape;
    if (code->machine != MACHINE_AARCH64)
        return shape_from_exit(code, address, is_return, &shape)
                   ? rule_from_shape(convention, &shape)
                   : NULL;
    struct aarch64_frame frame;
    if (!aarch64_frame_from_exit(code, address, is_return, &frame))
        return NULL;
    struct rule *rule = rule_new(convention, RULE_STEP);
    rule->cfa_register =
        (uint8_t)(frame.caller_sp.base == BASE_FP ? convention->fp : convention->sp);
    rule->cfa_offset = (int32_t)frame.caller_sp.offset;
    add_aarch64_register(rule, convention->fp, frame.fp, frame.caller_sp);
    add_aarch64_register(rule, convention->link, frame.link, frame.caller_sp);
    return rule_shrink(rule);
}

struct rule *rule_from_frame_pointer(const struct convention *convention, enum rule_kind kind)
{
    struct rule *rule = rule_new(convention, kind);
    rule->cfa_register = (uint8_t)convention->fp;
    rule->cfa_offset = 2 * (int32_t)convention->word;
    /* AArch64 may keep the frame record anywhere in the frame. */
    rule->sp_lost = convention->link != convention->pc;
    rule_save(rule, convention->fp, -rule->cfa_offset);
    rule_save(rule, convention->link, -(int64_t)convention->word);
    return rule_shrink(rule);
}
