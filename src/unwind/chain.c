#include "unwind/chain.h"

void unwind_check_chain(const struct unwind_target *target, const uint64_t *chain, size_t depth,
                        struct unwind_result *result)
{
    struct code_region region = {0};
    result->frames.count = 0;
    result->certain = SIZE_MAX;
    result->end = UNWIND_NO_RULE;
    bool called_main = false;
    for (size_t i = 0; i < depth && result->end != UNWIND_WHOLE; i++) {
        bool is_return = i > 0;
        if (!range_holds(region.range, chain[i] - is_return) &&
            !target->find_code(target->context, chain[i] - is_return, &region))
            break;
        uint64_t address = chain[i] - region.bias;
        struct rule *rule = region.table ? unwind_rule_at(region.table, address, is_return) : NULL;
        if (rule && rule->kind == RULE_BOGUS)
            break;
        if (rule)
            unwind_prepare_link(region.table, address, is_return, rule);
        is_return &= !(rule && rule->planted);
        vector_push(&result->frames,
                    (struct unwind_frame){address - is_return, 0, region.tag, is_return});
        bool is_sound = rule && rule->link.is_sound;
        /* A C library without frame pointers ends every chain a step or two short of the root. */
        bool is_start_up = rule && !is_sound && (called_main || rule->link.is_start_up);
        if (is_start_up || (rule && rule->kind == RULE_ROOT))
            result->end = UNWIND_WHOLE;
        else if (!is_sound)
            result->certain = LESSER(result->certain, result->frames.count);
        called_main = is_sound && rule->link.is_main;
    }
    if (!result->frames.count)
        vector_push(&result->frames, (struct unwind_frame){0});
    result->certain = LESSER(result->certain, result->frames.count);
}
