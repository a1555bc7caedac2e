#include "unwind/walk.h"

#include "unwind/expression.h"

#define BIT(number) (UINT64_C(1) << (number))

enum {
    LONGEST_SCAN = 1 << 20,
    LARGEST_LIKELY_FRAME = 1 << 16,
    MAX_STACK_SWITCHES = 64,
};

enum step_outcome {
    STEPPED,
    STEP_OUT_OF_STACK,
    STEP_FAILED,
};

struct unwind_cursor {
    const struct unwind_target *target;
    const struct convention *convention;
    struct unwind_result *result;
    struct registers registers;
    struct code_region region;
    struct rule *guess;
    bool is_return;
    bool only_reads, has_given_up;
    unsigned switches; /* steps that did not climb the stack */
};

static bool knows(const struct unwind_cursor *walk, unsigned number)
{
    return walk->registers.known & BIT(number);
}

static void doubt_callers(struct unwind_cursor *walk)
{
    walk->result->certain = LESSER(walk->result->certain, walk->result->frames.count);
}

/* Looks for the return address of a call to this function. An earlier call may have left one in
 * memory that the frame has not written yet, so the callers that follow are in doubt. */
static bool scan_for_cfa(struct unwind_cursor *walk, const struct rule *rule, uint64_t *cfa)
{
    const struct convention *convention = walk->convention;
    const struct saved_register *link = rule_find_saved(rule, rule->return_register);
    struct code_view code = unwind_table_code(walk->region.table);
    uint64_t sp = walk->registers.value[convention->sp], value;
    for (uint64_t slot = sp; link && slot - sp < LONGEST_SCAN; slot += convention->word) {
        if (!stack_read(&walk->target->memory, slot, convention->word, &value))
            break;
        value &= convention->address_mask;
        if (range_holds(walk->region.range, value) &&
            direct_callee_before(&code, value - walk->region.bias) ==
                rule->recovery.function_start) {
            *cfa = slot - (uint64_t)link->offset;
            doubt_callers(walk);
            return true;
        }
    }
    return false;
}

/* For a rule that rests on a register that was not captured, or was lost on the way. */
static bool recover_cfa(struct unwind_cursor *walk, struct rule *rule, uint64_t *cfa)
{
    const struct convention *convention = walk->convention;
    const uint64_t *value = walk->registers.value;
    const struct saved_register *record = rule_find_saved(rule, convention->fp);
    if (rule->cfa_register == convention->sp && record && knows(walk, convention->fp)) {
        *cfa = value[convention->fp] - (uint64_t)record->offset;
        return true;
    }
    if (!walk->region.table || !knows(walk, convention->sp) || rule->kind == RULE_GUESS)
        return false;
    if ((walk->has_given_up = walk->only_reads))
        return false;
    if (!rule->recovery.tried)
        unwind_prepare_recovery(walk->region.table, value[convention->pc] - walk->region.bias,
                                walk->is_return, rule);
    if (!rule->recovery.exact || rule->cfa_register != convention->fp)
        return rule->recovery.function_start && scan_for_cfa(walk, rule, cfa);
    *cfa = value[convention->sp] + (uint64_t)((int64_t)rule->recovery.offset + rule->cfa_offset);
    return true;
}

static enum step_outcome find_cfa(struct unwind_cursor *walk, struct rule *rule, uint64_t *cfa)
{
    if (rule->computed && rule->computed->number == COMPUTES_CFA) {
        enum evaluation outcome =
            evaluate(rule->computed, &walk->registers, &walk->target->memory, 0, cfa);
        return outcome == EVALUATED_VALUE         ? STEPPED
               : outcome == EVALUATION_UNREADABLE ? STEP_OUT_OF_STACK
                                                  : STEP_FAILED;
    }
    if (!knows(walk, rule->cfa_register))
        return recover_cfa(walk, rule, cfa) ? STEPPED : STEP_FAILED;
    *cfa = walk->registers.value[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    return STEPPED;
}

/* x86 tables go on naming a register's slot after an epilogue has popped it. */
static bool was_popped(const struct unwind_cursor *walk, unsigned number, uint64_t slot,
                       uint64_t sp)
{
    return !walk->is_return && slot < sp && number != walk->convention->link;
}

/* Gives the registers that it found. Expressions see the callee's registers. */
static uint64_t compute_registers(struct unwind_cursor *walk, const struct rule *rule, uint64_t cfa)
{
    const struct registers callee = walk->registers;
    const struct stack_memory *memory = &walk->target->memory;
    uint64_t found = 0, value;
    for (const struct computed_register *entry = rule->computed; entry; entry = entry->next) {
        if (entry->number == COMPUTES_CFA)
            continue;
        enum evaluation outcome = evaluate(entry, &callee, memory, cfa, &value);
        /* gcc's realigned frames place registers by the frame pointer, even once that is popped. */
        bool stale = !walk->is_return && outcome == EVALUATED_ADDRESS && !rule->signal &&
                     entry->number != rule->return_register &&
                     (value < registers_sp(&callee) || value >= cfa);
        if (stale) {
            found |= callee.known & BIT(entry->number);
        } else if (outcome == EVALUATED_VALUE ||
                   (outcome == EVALUATED_ADDRESS &&
                    stack_read(memory, value, walk->convention->word, &value))) {
            walk->registers.value[entry->number] = value;
            found |= BIT(entry->number);
        }
    }
    return found;
}

/* A frame pointer far from the stack pointer was never one, so more bytes would not help. */
static enum step_outcome missing_return(const struct rule *rule, uint64_t cfa, uint64_t sp)
{
    if (!rule_find_saved(rule, rule->return_register) && !rule->signal)
        return STEP_FAILED;
    bool likely = rule->kind == RULE_GUESS ? cfa - sp < LARGEST_LIKELY_FRAME : cfa >= sp;
    return likely || rule->go_switch == GO_BY_FRAME_POINTER ? STEP_OUT_OF_STACK : STEP_FAILED;
}

static enum step_outcome step(struct unwind_cursor *walk, struct rule *rule)
{
    const struct convention *convention = walk->convention;
    uint64_t *value = walk->registers.value, sp = value[convention->sp], cfa;
    enum step_outcome outcome = find_cfa(walk, rule, &cfa);
    if (outcome != STEPPED)
        return outcome;

    uint64_t known = walk->registers.known, found = known & rule->kept;
    if (walk->is_return)
        found &= convention->preserved;
    if (rule->computed)
        found |= compute_registers(walk, rule, cfa);
    for (unsigned i = 0; i < rule->saved_count; i++) {
        unsigned number = rule->saved[i].number;
        uint64_t slot = cfa + (uint64_t)rule->saved[i].offset;
        if (stack_read(&walk->target->memory, slot, convention->word, &value[number]))
            found |= BIT(number);
        else if (was_popped(walk, number, slot, sp))
            found |= known & BIT(number);
    }
    if (!(found & BIT(rule->return_register)))
        return missing_return(rule, cfa, sp);
    if (!(found & BIT(convention->sp)))
        value[convention->sp] = cfa;

    /* Only a signal, a switch of stacks or a function without a frame fails to climb. */
    if (value[convention->sp] <= sp &&
        (rule->kind == RULE_GUESS || ++walk->switches > MAX_STACK_SWITCHES))
        return STEP_FAILED;
    value[convention->pc] = value[rule->return_register] & convention->address_mask;
    walk->registers.known = found | BIT(convention->pc) | (rule->sp_lost ? 0 : BIT(convention->sp));
    walk->is_return = !rule->signal;
    return STEPPED;
}

static struct rule *rule_here(struct unwind_cursor *walk, uint64_t pc)
{
    const struct code_region *region = &walk->region;
    if (walk->only_reads)
        return region->table ? unwind_known_rule(region->table, pc - region->bias, walk->is_return)
                             : NULL;
    if (region->table)
        return unwind_rule_at(region->table, pc - region->bias, walk->is_return);
    struct rule *rule = NULL;
    if (region->generated)
        rule = generated_rule_at(region->generated, walk->registers.machine,
                                 walk->target->code_reader, pc, walk->is_return);
    if (!rule && !walk->guess)
        walk->guess = rule_from_frame_pointer(walk->convention, RULE_GUESS);
    return rule ? rule : walk->guess;
}

static bool enter_region(struct unwind_cursor *walk, uint64_t address)
{
    if (range_holds(walk->region.range, address))
        return true;
    if (!walk->target->find_code(walk->target->context, address, &walk->region))
        return false;
    if (walk->region.table &&
        unwind_table_code(walk->region.table).machine != walk->registers.machine)
        walk->region.table = NULL;
    return true;
}

static enum unwind_end climb(struct unwind_cursor *walk)
{
    struct unwind_result *result = walk->result;
    while (result->frames.count < UNWIND_MAX_FRAMES) {
        if (!walk->is_return && walk->target->undo_relocation)
            walk->target->undo_relocation(walk->target->context, &walk->registers);
        uint64_t pc = walk->registers.value[walk->convention->pc];
        if (!enter_region(walk, pc - walk->is_return))
            return UNWIND_NO_RULE;
        struct rule *rule = rule_here(walk, pc);
        walk->has_given_up = !rule;
        if (!rule || rule->kind == RULE_BOGUS)
            return UNWIND_NO_RULE;
        bool is_return = walk->is_return && !rule->planted;
        uint64_t sp = knows(walk, walk->convention->sp) ? registers_sp(&walk->registers) : 0;
        vector_push(&result->frames, (struct unwind_frame){pc - walk->region.bias - is_return, sp,
                                                           walk->region.tag, is_return});
        if (rule->kind == RULE_ROOT ||
            (rule->kind == RULE_FORKED && knows(walk, 0) && !walk->registers.value[0]))
            return UNWIND_WHOLE;
        if (rule_switches_stack(rule))
            return UNWIND_STACK_SWITCH;
        if (rule->kind == RULE_GUESS)
            doubt_callers(walk);
        enum step_outcome outcome = step(walk, rule);
        if (outcome != STEPPED)
            return outcome == STEP_OUT_OF_STACK ? UNWIND_OUT_OF_STACK : UNWIND_NO_RULE;
    }
    return UNWIND_NO_RULE;
}

enum walk_kind {
    WALK_FROM_LEAF,
    WALK_FROM_RETURN,
    WALK_KNOWN,
};

static bool walk_from(const struct unwind_target *target, const struct registers *registers,
                      enum walk_kind kind, struct unwind_result *result)
{
    bool is_return = kind == WALK_FROM_RETURN;
    struct unwind_cursor walk = {.target = target,
                                 .convention = convention_of(registers->machine),
                                 .result = result,
                                 .registers = *registers,
                                 .is_return = is_return,
                                 .only_reads = kind == WALK_KNOWN};
    result->frames.count = 0;
    result->certain = SIZE_MAX;
    result->end = walk.convention ? climb(&walk) : UNWIND_NO_RULE;
    if (!result->frames.count && !is_return)
        vector_push(&result->frames, (struct unwind_frame){.address = registers_pc(registers),
                                                           .sp = registers_sp(registers)});
    result->certain = LESSER(result->certain, result->frames.count);
    rule_free(walk.guess);
    return !walk.has_given_up;
}

void unwind_walk(const struct unwind_target *target, const struct registers *registers,
                 struct unwind_result *result)
{
    walk_from(target, registers, WALK_FROM_LEAF, result);
}

bool unwind_walk_known(const struct unwind_target *target, const struct registers *registers,
                       struct unwind_result *result)
{
    return walk_from(target, registers, WALK_KNOWN, result);
}

void unwind_walk_callers(const struct unwind_target *target, const struct registers *registers,
                         struct unwind_result *result)
{
    walk_from(target, registers, WALK_FROM_RETURN, result);
}

void unwind_result_free(struct unwind_result *result)
{
    vector_free(&result->frames);
}
