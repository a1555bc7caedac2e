/* Rules for the functions in which Go's runtime changes stacks. Its tables do not show that, and
 * would lead on into stale words. These end the walk there, and say which stack comes next. */
#pragma once

#include "elf/symbols.h"
#include "unwind/rule.h"

/* NULL for any other function. */
struct rule *go_switch_rule(const struct code_view *code, const struct elf_symbol *function,
                            uint64_t address, bool is_return);
/* Adds what the rule of an ordinary function of the runtime does not say. */
void go_amend_rule(const struct elf_symbol *function, struct rule *rule);
