#include "unwind/go.h"

#include "arch/frames/stack_flow.h"

static const struct stack_switch {
    const char *name;
    enum go_switch leads;
    bool is_root; /* of what it calls, unless it leads somewhere */
} switches[] = {
    {"runtime.mcall", GO_NONE, true},
    {"runtime.clone", GO_NONE, true},
    {"runtime.rt0_go", GO_NONE, true},
    {"runtime.morestack", GO_RESUME, true},
    {"runtime.systemstack", GO_TO_GOROUTINE, false},
    {"runtime.asmcgocall", GO_TO_GOROUTINE, false},
    {"runtime.cgocallback", GO_TO_SYSTEM, false},
    {"runtime.nanotime1", GO_BY_FRAME_POINTER, false},
    {"runtime.walltime", GO_BY_FRAME_POINTER, false},
    {"runtime.vgetrandom1", GO_BY_FRAME_POINTER, false},
    {"time.now", GO_BY_FRAME_POINTER, false},
    {"gogo", GO_NONE, false},
};

static bool is_named(const struct elf_symbol *function, const char *name)
{
    size_t length = strlen(name);
    return function->name && !strncmp(function->name, name, length) &&
           (!function->name[length] || !strcmp(function->name + length, ".abi0"));
}

/* The code from where a function loads the stack pointer to its next return, and the bytes that it
 * had pushed by then. */
static bool find_switch(const struct code_view *code, struct address_range function,
                        struct address_range *away, int64_t *pushed)
{
    struct stack_state state = {.sp = {BASE_SP, 0}};
    *away = (struct address_range){0, function.end};
    for (uint64_t at = function.start; at < function.end;) {
        int64_t before = state.sp.offset;
        struct control_transfer transfer = stack_effect(code, at, &state);
        if (!away->start && state.sp.base != BASE_SP) {
            away->start = transfer.next;
            *pushed = -before;
        }
        if (away->start && transfer.control == CONTROL_RETURN) {
            away->end = transfer.next;
            break;
        }
        at = GREATER(transfer.next, at + 1);
    }
    return away->start;
}

static struct rule *switched_rule(const struct convention *convention, enum go_switch leads,
                                  int64_t pushed)
{
    struct frame_shape shape = {.return_slot = {BASE_SP, pushed}};
    struct rule *rule = rule_from_shape(convention, &shape);
    rule->go_switch = leads;
    return rule;
}

static struct rule *x86_64_rule(const struct code_view *code, const struct elf_symbol *function,
                                const struct stack_switch *kind, uint64_t address, bool is_return)
{
    const struct convention *convention = convention_of(code->machine);
    struct address_range away;
    struct frame_shape shape;
    int64_t pushed = 0;
    /* The root of a new thread, or of the scheduler, has a way out that is not its own. */
    struct rule *rule = kind->is_root ? NULL : rule_from_exit(code, address, is_return);
    if (rule)
        return rule;
    bool has_shape =
        shape_from_entry(code, function->range.start, function->range.end, address, &shape);
    bool is_away = find_switch(code, function->range, &away, &pushed) && address >= away.start;
    if (has_shape && shape.return_slot.base == BASE_SP && (kind->leads || !kind->is_root))
        return rule_from_shape(convention, &shape);
    if (kind->leads == GO_NONE)
        return NULL;
    if (kind->leads != GO_BY_FRAME_POINTER && is_away && address < away.end)
        return switched_rule(convention, kind->leads, pushed);
    if (!has_shape)
        return NULL;
    rule = rule_from_shape(convention, &shape);
    rule->go_switch = kind->leads == GO_BY_FRAME_POINTER ? kind->leads : GO_NONE;
    return rule;
}

struct rule *go_switch_rule(const struct code_view *code, const struct elf_symbol *function,
                            uint64_t address, bool is_return)
{
    /* Its tables leave out the registers that it saves for C. */
    if (is_named(function, "crosscall2"))
        return rule_from_exit(code, address, is_return);
    for (const struct stack_switch *kind = switches; kind < switches + LENGTH(switches); kind++) {
        if (!is_named(function, kind->name))
            continue;
        struct rule *rule = code->machine == MACHINE_X86_64
                                ? x86_64_rule(code, function, kind, address, is_return)
                                : NULL;
        /* A step that restores nothing ends the walk as truncated. */
        return rule ? rule
                    : rule_shrink(rule_new(convention_of(code->machine),
                                           kind->is_root ? RULE_ROOT : RULE_STEP));
    }
    return NULL;
}

void go_amend_rule(const struct elf_symbol *function, struct rule *rule)
{
    /* The signal handler makes it look as if the interrupted code had called this. */
    rule->signal |= is_named(function, "runtime.asyncPreempt");
    if (is_named(function, "runtime.goschedImpl") || is_named(function, "runtime.preemptPark"))
        rule->go_switch = GO_UNSCHEDULE;
}
