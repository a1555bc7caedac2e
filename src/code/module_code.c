#include "code/module_code.h"

#include "code/jump_table.h"
#include "symbols/demangle.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    LARGEST_PART = 16 << 20
};

void module_code_free(struct module_code *code)
{
    map_free(&code->returns);
}

/* A stub's callee lies in another file, so only its name can tell. */
static bool is_known_not_to_return(const char *name)
{
    static const char *const patterns[] = {
        "abort@*",
        "exit@*",
        "_[eE]xit@*",
        "quick_exit@*",
        "pthread_exit@*",
        "err@*",
        "errx@*",
        "__assert_fail@*",
        "__stack_chk_fail@*",
        "__chk_fail@*",
        "*longjmp@*",
        "__longjmp_chk@*",
        "__cxa_throw*@*",
        "__cxa_rethrow@*",
        "__cxa_bad_*@*",
        "_Unwind_Resume@*",
        "_ZSt9terminatev@*",
        "_ZSt*__throw_*@*",
        "_ZSt*__glibcxx_assert_fail*@*",
        "_gfortran_*error_at@*",
        "_gfortran_runtime_error@*",
        "_gfortran_*stop_*@*",
    };
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static bool has_way_out(const struct module_code *code, struct address_range range)
{
    struct cursor bytes = elf_bytes_at(code->elf, range.start);
    struct instruction instruction = {0};
    for (uint64_t at = range.start; at < range.end; at += instruction.size) {
        if (!cursor_left(&bytes))
            return true;
        instruction_decode(elf_module_machine(code->elf), at, bytes.at, cursor_left(&bytes),
                           &instruction);
        cursor_bytes(&bytes, instruction.size);
        if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_INVALID ||
            (instruction_jumps(&instruction) && !range_holds(range, instruction.target)))
            return true;
    }
    return instruction.flow == FLOW_NEXT && !instruction.is_padding;
}

static bool may_return(struct module_code *code, uint64_t callee)
{
    if (!map_find(&code->returns, callee)) {
        struct elf_symbol symbol;
        bool returns = !elf_function_at(code->elf, callee, &symbol) ||
                       (!(symbol.name && is_known_not_to_return(symbol.name)) &&
                        has_way_out(code, symbol.range));
        map_insert(&code->returns, callee)->value = returns;
    }
    return map_value(&code->returns, callee);
}

static struct cursor constants_at(void *elf, uint64_t address)
{
    return elf_bytes_at(elf, address);
}

bool module_code_read(struct module_code *code, uint64_t address, struct routine *routine)
{
    AUTO(vector_free) struct address_ranges ranges = {0};
    if (!symbolizer_function_ranges(code->symbolizer, address, &ranges) || !ranges.count)
        return false;
    routine->machine = elf_module_machine(code->elf);
    routine->entry = ranges.items[0].start;
    vector_for_each (range, &ranges) {
        struct cursor bytes = elf_bytes_at(code->elf, range->start);
        size_t size = LESSER(cursor_left(&bytes), range->end - range->start);
        if (size && size <= LARGEST_PART)
            vector_push(&routine->parts, (struct routine_part){range->start, bytes.at, size});
    }
    routine_decode(routine);
    routine_find_tables(routine, (struct constants){constants_at, code->elf});
    vector_for_each (instruction, &routine->instructions)
        if (instruction->flow == FLOW_CALL && instruction->target &&
            !may_return(code, instruction->target))
            vector_push(&routine->jumps, (struct routine_jump){.address = instruction->address});
    return routine->instructions.count > 0;
}

char *module_code_label(struct module_code *code, uint64_t address)
{
    struct elf_symbol symbol;
    if (!elf_function_at(code->elf, address, &symbol) || !symbol.name)
        return variable_name_at(code->elf, address);
    AUTO_FREE char *name = demangle(symbol.name);
    if (address == symbol.range.start)
        return TAKE(name);
    return xformat("%s+0x%" PRIx64, name, address - symbol.range.start);
}
