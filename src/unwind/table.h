/* A module's unwind rules, each compiled when its address is first met. A table belongs to one
 * thread, and serves every process that maps the module. */
#pragma once

#include "elf/module.h"
#include "unwind/rule.h"

struct unwind_table;

struct code_view module_code_view(struct elf_module *module);

/* Holds the module. */
struct unwind_table *unwind_table_new(struct elf_module *module);
void unwind_table_free(struct unwind_table *table);

/* With `is_return`, `address` is a return address. The rule lives as long as the table. */
struct rule *unwind_rule_at(struct unwind_table *table, uint64_t address, bool is_return);
/* NULL unless that has been called for the address. Several threads may call this at once. */
struct rule *unwind_known_rule(const struct unwind_table *table, uint64_t address, bool is_return);
/* Fills rule->recovery. */
void unwind_prepare_recovery(struct unwind_table *table, uint64_t address, bool is_return,
                             struct rule *rule);
/* Fills rule->link. */
void unwind_prepare_link(struct unwind_table *table, uint64_t address, bool is_return,
                         struct rule *rule);
struct code_view unwind_table_code(const struct unwind_table *table);

/* The canonical frame address before the instruction at `address`, as a register and an offset.
 * False unless the module's own unwind tables give it in that form. */
bool unwind_cfa_at(struct unwind_table *table, uint64_t address, unsigned *number, int64_t *offset);
