#include "unwind/table.h"

#include "arch/frames/frame_aarch64.h"
#include "arch/frames/stack_flow.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/text/lines.h"
#include "elf/debug/debug_file.h"
#include "elf/debug/dwarf_file.h"
#include "elf/frame_ranges.h"
#include "elf/go_table.h"
#include "elf/symbols.h"
#include "unwind/go.h"

#include <dwarf.h>

struct unwind_table {
    struct elf_module *module;
    const struct convention *convention;
    struct code_view code;
    struct map rules;
    struct dwarf_file plain, frames;
    Dwarf_CFI *eh_frame;
    bool frames_opened;
    bool is_go;             /* which keeps a frame pointer in every function that calls another */
    uint64_t trusted_until; /* the file is not looked at again before this time */
    struct address_range start_up; /* the code at the entry point */
};

static struct cursor module_bytes(void *module, uint64_t address)
{
    return elf_is_code(module, address) ? elf_bytes_at(module, address) : cursor_over(NULL, 0);
}

struct code_view module_code_view(struct elf_module *module)
{
    return (struct code_view){elf_module_machine(module), module_bytes, module};
}

struct unwind_table *unwind_table_new(struct elf_module *module)
{
    struct unwind_table *table = xcalloc(1, sizeof *table);
    table->module = elf_module_hold(module);
    table->code = module_code_view(module);
    table->is_go = elf_has_section(module, ".go.buildinfo");
    table->convention = convention_of(table->code.machine);
    return table;
}

void unwind_table_free(struct unwind_table *table)
{
    if (!table)
        return;
    map_for_each (entry, &table->rules)
        rule_free(entry->pointer);
    map_free(&table->rules);
    dwarf_cfi_end(table->eh_frame);
    dwarf_file_close(&table->plain);
    dwarf_file_close(&table->frames);
    elf_module_close(table->module);
    free(table);
}

struct code_view unwind_table_code(const struct unwind_table *table)
{
    return table->code;
}

static void open_tables(struct unwind_table *table)
{
    if (table->plain.file)
        return;
    dwarf_file_open_plain(table->module, &table->plain);
    table->eh_frame = dwarf_getcfi_elf(table->plain.elf);
    uint64_t entry = elf_entry_point(table->module);
    if (entry)
        table->start_up = (struct address_range){entry, start_up_code_end(&table->code, entry)};
}

static Dwarf_CFI *debug_frame(struct unwind_table *table)
{
    if (!table->frames_opened && !dwarf_file_open_frames(table->module, &table->frames)) {
        struct elf_module *debug_file = elf_debug_file(table->module);
        if (debug_file)
            dwarf_file_open_frames(debug_file, &table->frames);
    }
    table->frames_opened = true;
    return dwarf_getcfi(table->frames.dwarf);
}

static struct rule *described_rule(struct unwind_table *table, uint64_t address)
{
    struct rule *rule = rule_from_cfi(table->convention, table->eh_frame, address);
    return rule ? rule : rule_from_cfi(table->convention, debug_frame(table), address);
}

/* A .cold part is entered with its function's frame already made. */
static bool whole_function_at(struct unwind_table *table, uint64_t address,
                              struct address_range *range)
{
    struct elf_symbol function;
    if (!elf_function_at(table->module, address, &function) ||
        (function.name && strstr(function.name, ".cold")))
        return false;
    *range = function.range;
    return true;
}

static struct rule *stub_rule(struct unwind_table *table, uint64_t address)
{
    const struct convention *convention = table->convention;
    unsigned size;
    if (!aarch64_stub_frame(&table->code, address, &size))
        return NULL;
    struct rule *rule = rule_new(convention, RULE_STEP);
    rule->cfa_offset = (int32_t)size;
    rule->kept = convention->preserved | UINT64_C(1) << convention->link;
    return rule_shrink(rule);
}

static bool shape_from_start(struct unwind_table *table, uint64_t address, bool is_return,
                             struct frame_shape *shape)
{
    struct elf_symbol function;
    struct address_range range;
    if (whole_function_at(table, address - is_return, &range))
        return shape_from_entry(&table->code, range.start, range.end, address, shape);
    if (elf_function_at(table->module, address - is_return, &function))
        return false;
    elf_frame_range_at(table->module, address - is_return, &range);
    return shape_from_prologue(&table->code, range.start, range.end, address, is_return, shape);
}

static struct rule *deduced_rule(struct unwind_table *table, uint64_t address, bool is_return)
{
    const struct convention *convention = table->convention;
    struct frame_shape shape;
    if (is_thread_root(&table->code, address))
        return rule_shrink(rule_new(convention, RULE_ROOT));
    int32_t size;
    if (table->is_go && convention->link == convention->pc &&
        elf_go_frame_size(table->module, address - is_return, &size))
        return rule_from_shape(convention, &(struct frame_shape){.return_slot = {BASE_SP, size}});
    struct rule *rule = rule_from_exit(&table->code, address, is_return);
    if (!rule && convention->link != convention->pc)
        rule = is_return ? NULL : stub_rule(table, address);
    else if (!rule && shape_from_start(table, address, is_return, &shape))
        rule = rule_from_shape(convention, &shape);
    if (rule && !is_return && follows_clone(&table->code, address))
        rule->kind = RULE_FORKED;
    if (rule)
        return rule;
    return rule_from_frame_pointer(convention, is_return && table->is_go ? RULE_STEP : RULE_GUESS);
}

/* Whoever makes a new stack plants the address of a function for its first frame to return to. */
static struct rule *planted_rule(struct unwind_table *table, uint64_t address)
{
    struct rule *rule = described_rule(table, address - 1);
    if (!rule || (!rule->signal && rule->kind != RULE_ROOT)) {
        struct address_range function;
        bool is_root =
            is_planted_root(&table->code, address) ||
            (elf_frame_range_at(table->module, address, &function) && function.start == address);
        rule_free(rule);
        rule = rule_shrink(rule_new(table->convention, is_root ? RULE_ROOT : RULE_BOGUS));
    }
    rule->planted = true;
    return rule;
}

/* Asking costs as much as compiling a rule, and new addresses come in bursts. */
static bool has_changed(struct unwind_table *table)
{
    uint64_t now = clock_now();
    if (now < table->trusted_until)
        return false;
    if (elf_module_changed(table->module))
        return true;
    table->trusted_until = now + 200 * MICROSECOND;
    return false;
}

static struct rule *ordinary_rule(struct unwind_table *table, uint64_t address, bool is_return)
{
    /* The dynamic loader's and musl's entry points do not say that they are the root. */
    struct rule *rule = rule_from_cfi(table->convention, table->eh_frame, address - is_return);
    struct address_range function;
    if (range_holds(table->start_up, address - is_return) &&
        (!rule || (elf_frame_range_at(table->module, address - is_return, &function) &&
                   function.start == table->start_up.start))) {
        rule_free(rule);
        return rule_shrink(rule_new(table->convention, RULE_ROOT));
    }
    if (!rule)
        rule = rule_from_cfi(table->convention, debug_frame(table), address - is_return);
    return rule ? rule : deduced_rule(table, address, is_return);
}

static struct rule *compile(struct unwind_table *table, uint64_t address, bool is_return)
{
    if (has_changed(table))
        return rule_from_frame_pointer(table->convention, RULE_GUESS);
    open_tables(table);
    struct rule *rule = rule_from_trampoline(&table->code, address);
    if (rule)
        return rule;
    if (is_return && !follows_call(&table->code, address))
        return planted_rule(table, address);
    struct elf_symbol function;
    if (!table->is_go || !elf_function_at(table->module, address - is_return, &function))
        return ordinary_rule(table, address, is_return);
    rule = go_switch_rule(&table->code, &function, address, is_return);
    if (!rule) {
        rule = ordinary_rule(table, address, is_return);
        go_amend_rule(&function, rule);
    }
    return rule;
}

struct rule *unwind_known_rule(const struct unwind_table *table, uint64_t address, bool is_return)
{
    return map_pointer(&table->rules, address << 1 | is_return);
}

struct rule *unwind_rule_at(struct unwind_table *table, uint64_t address, bool is_return)
{
    struct rule *rule = unwind_known_rule(table, address, is_return);
    if (!rule) {
        rule = compile(table, address, is_return);
        map_insert(&table->rules, address << 1 | is_return)->pointer = rule;
    }
    return rule;
}

void unwind_prepare_recovery(struct unwind_table *table, uint64_t address, bool is_return,
                             struct rule *rule)
{
    rule->recovery.tried = true;
    struct address_range function;
    struct frame_shape shape;
    bool is_bounded = elf_frame_range_at(table->module, address - is_return, &function) ||
                      whole_function_at(table, address - is_return, &function);
    rule->recovery.function_start = is_bounded ? function.start : 0;
    if (!(is_bounded ? shape_from_entry(&table->code, function.start, function.end, address, &shape)
                     : shape_from_start(table, address, is_return, &shape)) ||
        shape.own_fp.base != BASE_SP)
        return;
    /* The code and the rule must agree on where the return address lies. */
    rule->recovery.exact = shape.return_slot.offset + table->convention->word ==
                           shape.own_fp.offset + rule->cfa_offset;
    rule->recovery.offset = (int32_t)shape.own_fp.offset;
}

static bool has_frame_record(const struct unwind_table *table, const struct rule *rule)
{
    const struct convention *convention = table->convention;
    const struct saved_register *fp = rule_find_saved(rule, convention->fp);
    const struct saved_register *link = rule_find_saved(rule, convention->link);
    if (rule->kind != RULE_STEP || rule->signal || rule->go_switch == GO_TO_SYSTEM)
        return false;
    if (table->is_go)
        return rule->cfa_offset > (int32_t)convention->word;
    /* A frame that is realigned has a copy of its return address beside the frame pointer. */
    if (rule->computed && rule->computed->number == COMPUTES_CFA)
        return rule->computed->operations[0].atom == DW_OP_breg0 + convention->fp;
    return fp && link && (int64_t)link->offset - fp->offset == convention->word &&
           (rule->cfa_register == convention->fp || convention->link != convention->pc);
}

void unwind_prepare_link(struct unwind_table *table, uint64_t address, bool is_return,
                         struct rule *rule)
{
    if (rule->link.tried)
        return;
    struct elf_symbol function = {0};
    elf_function_at(table->module, address - is_return, &function);
    const char *name = function.name ? function.name : "";
    rule->link =
        (struct chain_link){.tried = true,
                            .is_sound = has_frame_record(table, rule),
                            .is_main = !strcmp(name, "main"),
                            .is_start_up = is_return && (!strcmp(name, "start_thread") ||
                                                         text_starts_with(name, "__libc_start_"))};
}

bool unwind_cfa_at(struct unwind_table *table, uint64_t address, unsigned *number, int64_t *offset)
{
    if (!table->convention)
        return false;
    open_tables(table);
    struct rule *rule = described_rule(table, address);
    bool plain = rule && !(rule->computed && rule->computed->number == COMPUTES_CFA);
    if (plain) {
        *number = rule->cfa_register;
        *offset = rule->cfa_offset;
    }
    rule_free(rule);
    return plain;
}
