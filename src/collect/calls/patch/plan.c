#include "collect/calls/patch/plan.h"

#include "arch/stubs.h"
#include "base/text/lines.h"
#include "elf/segments.h"

/* Start files lack unwind tables. More such code among code that has them was put there by a
 * generator, and may be copied or inspected at run time. */
enum {
    MOST_CODE_WITHOUT_TABLES = 16 << 10
};

#define LOOP_REFUSAL "a loop leads back to its first instruction"

struct planner {
    struct patch_plan *plan;
    struct code_map map;
    uint32_t *number_of; /* in the plan, for each mapped function */
    struct addresses entries, jumps;
    bool trusts_all, trusts_entered; /* of the functions without unwind tables */
};

uint64_t linkage_slot(struct elf_module *elf, uint64_t address)
{
    struct elf_symbol symbol;
    return elf_function_at(elf, address, &symbol) && elf_symbol_is_stub(&symbol)
               ? stub_slot(MACHINE_X86_64, elf_bytes_at(elf, address), address, 0)
               : 0;
}

bool symbol_is_split_from(const char *name, const char *function, const char *suffix)
{
    return name && function && text_starts_with(name, function) &&
           text_starts_with(name + strlen(function), suffix);
}

/* Whether it is only a part of another function, such as the code that rarely runs. */
static bool is_fragment(const struct code_map *map, const struct mapped_function *function)
{
    unsigned flags = code_map_at(map, function->symbol.range.start);
    if (function->symbol.name)
        return strstr(function->symbol.name, ".cold") != NULL;
    return code_map_frame(map, function->symbol.range.start) != FRAME_BARE ||
           (!(flags & (BYTE_ENTERED | BYTE_REFERENCED)) &&
            (function->rejoins || (flags & BYTE_SHARES_FRAME)));
}

static const char *module_refusal(const struct code_map *map)
{
    if (elf_has_section(map->elf, ".go.buildinfo") || elf_has_section(map->elf, ".gopclntab"))
        return "the Go runtime inspects its own code";
    if (elf_has_text_relocations(map->elf))
        return "the loader rewrites the code of its file";
    return map->uses_gs ? "its file uses the GS register, which counting needs" : NULL;
}

static const char *function_refusal(const struct planner *planner,
                                    const struct mapped_function *function)
{
    uint64_t entry = function->symbol.range.start;
    enum frame_state frame = code_map_frame(&planner->map, entry);
    bool is_entered = code_map_at(&planner->map, entry) & BYTE_ENTERED;
    if (function->is_nested)
        return "it starts inside another function";
    if (frame == FRAME_BUILT || function->needs_flags)
        return "it is not entered by an ordinary call";
    if (frame == FRAME_UNKNOWN && !planner->trusts_all &&
        !(planner->trusts_entered && is_entered) &&
        !(planner->trusts_entered && (code_map_at(&planner->map, entry) & BYTE_JUMPED_TO)))
        return "it has no unwind table, so it may not be ordinary code";
    return NULL;
}

static void weigh_tables(struct planner *planner)
{
    uint64_t with = 0, without = 0;
    vector_for_each (function, &planner->map.functions)
        *(code_map_frame(&planner->map, function->symbol.range.start) == FRAME_UNKNOWN ? &without
                                                                                       : &with) +=
            function->symbol.range.end - function->symbol.range.start;
    planner->trusts_all = without > with;
    planner->trusts_entered = without <= MOST_CODE_WITHOUT_TABLES;
}

static void choose_functions(struct planner *planner, const struct patch_wishes *wishes)
{
    struct patch_plan *plan = planner->plan;
    for (uint32_t i = 0; i < planner->map.functions.count; i++) {
        const struct mapped_function *function = &planner->map.functions.items[i];
        planner->number_of[i] = NO_INDEX;
        if (elf_symbol_is_stub(&function->symbol) ||
            !wishes->selects(wishes->context, function->symbol.name) ||
            is_fragment(&planner->map, function))
            continue;
        struct planned_function planned = {function->symbol.range.start,
                                           plan->refusal ? plan->refusal
                                                         : function_refusal(planner, function)};
        if (!planned.refusal) {
            planner->number_of[i] = (uint32_t)plan->functions.count;
            vector_push(&planner->entries, planned.address);
        }
        vector_push(&plan->functions, planned);
    }
}

static enum jump_role role_of(const struct planner *planner, const struct mapped_jump *jump)
{
    const struct code_map *map = &planner->map;
    const struct mapped_function *from = &map->functions.items[jump->function];
    if (elf_symbol_is_stub(&from->symbol))
        return JUMP_PLAIN;
    if (!jump->target)
        return code_map_frame(map, jump->address) == FRAME_BARE && !is_fragment(map, from)
                   ? JUMP_TAIL
                   : JUMP_PLAIN;
    uint32_t index = code_map_function(map, jump->target);
    const struct mapped_function *to = &map->functions.items[index];
    if (planner->number_of[index] == NO_INDEX && !elf_symbol_is_stub(&to->symbol))
        return JUMP_PLAIN;
    if (to == from || symbol_is_split_from(from->symbol.name, to->symbol.name, ".cold"))
        return JUMP_LOOP;
    return code_map_frame(map, jump->address) == FRAME_BUILT ? JUMP_PLAIN : JUMP_TAIL;
}

static void choose_jumps(struct planner *planner)
{
    vector_for_each (jump, &planner->map.jumps) {
        enum jump_role role = role_of(planner, jump);
        /* The jump may as well stay in the function, whose data the mark would then overwrite. */
        if (role && !jump->target && planner->map.functions.items[jump->function].uses_red_zone)
            continue;
        if (role) {
            map_insert(&planner->plan->roles, jump->address)->value = role;
            vector_push(&planner->jumps, jump->address);
        }
    }
}

/* Leaves those that no window covers. */
static void cover(struct planner *planner, struct addresses *addresses, enum window_kind kind)
{
    size_t left = 0;
    vector_for_each (address, addresses)
        if (!windows_cover(&planner->plan->windows, &planner->map, *address, kind))
            addresses->items[left++] = *address;
    addresses->count = left;
}

static void refuse(struct planner *planner, uint64_t entry, const char *reason)
{
    uint32_t number = planner->number_of[code_map_function(&planner->map, entry)];
    if (number != NO_INDEX)
        planner->plan->functions.items[number].refusal = reason;
}

static void settle(struct planner *planner, uint64_t loader_hook)
{
    struct patch_plan *plan = planner->plan;
    vector_for_each (address, &planner->jumps) {
        uint64_t target = module_instruction(plan->elf, *address).target;
        if (map_value(&plan->roles, *address) == JUMP_LOOP)
            refuse(planner, target, LOOP_REFUSAL);
        else if (!target)
            vector_push(&plan->unmarked, *address);
    }
    /* A loop cannot go in past the counting where that would skip the window's call. */
    vector_for_each (jump, &planner->map.jumps) {
        const struct patch_window *window = windows_at(&plan->windows, jump->target);
        if (window && window->ends_in_call && map_value(&plan->roles, jump->address) == JUMP_LOOP)
            refuse(planner, jump->target, LOOP_REFUSAL);
    }
    for (uint32_t i = 0; i < plan->functions.count; i++) {
        struct planned_function *function = &plan->functions.items[i];
        struct patch_window *window = windows_at(&plan->windows, function->address);
        if (function->refusal)
            continue;
        if (window)
            window->function = i;
        else
            function->refusal = "there is no room for a jump at its entry";
    }
    if (windows_at(&plan->windows, loader_hook))
        windows_at(&plan->windows, loader_hook)->is_loader_hook = true;
}

void patch_plan_make(struct patch_plan *plan, struct elf_module *elf,
                     const struct patch_wishes *wishes)
{
    *plan = (struct patch_plan){.elf = elf_module_hold(elf)};
    struct planner planner = {.plan = plan};
    code_map_build(&planner.map, elf);
    planner.number_of = xcalloc(planner.map.functions.count + 1, sizeof *planner.number_of);
    plan->refusal = module_refusal(&planner.map);
    weigh_tables(&planner);
    choose_functions(&planner, wishes);
    if (planner.entries.count)
        choose_jumps(&planner);
    if (wishes->loader_hook && !plan->refusal)
        vector_push(&planner.entries, wishes->loader_hook);
    for (enum window_kind kind = 0; kind < WINDOW_KINDS; kind++) {
        cover(&planner, &planner.entries, kind);
        if (kind != WINDOW_WITH_CALL)
            cover(&planner, &planner.jumps, kind);
    }
    settle(&planner, wishes->loader_hook);
    code_map_free(&planner.map);
    vector_free(&planner.entries);
    vector_free(&planner.jumps);
    free(planner.number_of);
}

void patch_plan_free(struct patch_plan *plan)
{
    elf_module_close(plan->elf);
    vector_free(&plan->functions);
    windows_free(&plan->windows);
    map_free(&plan->roles);
    vector_free(&plan->unmarked);
}
