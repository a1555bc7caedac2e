#include "process/go_frames.h"

static const struct rule *rule_of(const struct modules *modules, const struct stack_frame *frame)
{
    const struct loaded_module *module = modules_find(modules, frame->module);
    return module && module->rules
               ? unwind_rule_at(module->rules, frame->address + frame->is_return, frame->is_return)
               : NULL;
}

/* Whether the scheduler has taken the goroutine from the thread, so that it is no caller. */
static bool is_unscheduled(const struct modules *modules, const struct frame_list *list)
{
    vector_for_each (frame, &list->frames) {
        const struct rule *rule = rule_of(modules, frame);
        if (rule && rule->go_switch == GO_UNSCHEDULE)
            return true;
    }
    return false;
}

static enum unwind_end go_on_at(struct frame_list *list, const struct sampled_thread *thread,
                                uint64_t sp, uint64_t pc)
{
    struct registers registers = {.machine = thread->state->registers.machine};
    registers_set(&registers, machine_sp_register(registers.machine), sp);
    registers_set(&registers, machine_pc_register(registers.machine), pc);
    frame_list_continue(list, thread, &registers);
    return list->end;
}

/* The switching function has a frame at `sp` on the other stack, which ends with its return
 * address. Only x86-64 has rules that lead here. */
static enum unwind_end return_from(struct frame_list *list, const struct sampled_thread *thread,
                                   const struct rule *rule, uint64_t sp)
{
    uint64_t cfa = sp + (uint64_t)rule->cfa_offset, pc;
    return sampled_thread_read(thread, cfa - sizeof pc, &pc) ? go_on_at(list, thread, cfa, pc)
                                                             : UNWIND_OUT_OF_STACK;
}

/* Each callback from C has a frame on both stacks. The one on the system stack opens with where the
 * callback before it left that stack; the other lies right below the goroutine's call into C.
 * `saved` is kept as it was when the list's last frame was the innermost. */
static enum unwind_end cross(const struct modules *modules, const struct sampled_thread *thread,
                             struct frame_list *list, struct go_context *saved)
{
    const struct rule *rule = rule_of(modules, vector_last(&list->frames));
    uint64_t sp = vector_last(&list->frames)->sp;
    if (!rule)
        return UNWIND_NO_RULE;
    if (rule->go_switch == GO_RESUME && is_unscheduled(modules, list))
        return UNWIND_WHOLE;
    if (!saved->system_sp)
        return UNWIND_OUT_OF_STACK;
    if (rule->go_switch == GO_TO_SYSTEM) {
        saved->goroutine_sp = sp + (uint64_t)rule->cfa_offset;
        sp = saved->system_sp;
        return sampled_thread_read(thread, sp, &saved->system_sp)
                   ? return_from(list, thread, rule, sp)
                   : UNWIND_OUT_OF_STACK;
    }
    /* A callback that has yet to leave the system stack, or is back on it, was passed already. */
    if (saved->system_sp < sp && !sampled_thread_read(thread, saved->system_sp, &saved->system_sp))
        return UNWIND_NO_RULE;
    sp = saved->goroutine_sp;
    saved->goroutine_sp = 0;
    if (!sp)
        return UNWIND_NO_RULE;
    return rule->go_switch == GO_RESUME ? go_on_at(list, thread, sp, saved->goroutine_pc)
                                        : return_from(list, thread, rule, sp);
}

static void join_stacks(void *modules, const struct sampled_thread *thread, struct frame_list *list)
{
    struct go_context saved = thread->state->go;
    while (list->end == UNWIND_STACK_SWITCH)
        list->end = cross(modules, thread, list, &saved);
}

struct frame_provider go_frame_provider(struct modules *modules)
{
    return (struct frame_provider){.rewrite = join_stacks, .context = modules};
}
