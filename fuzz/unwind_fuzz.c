/* An ELF file's unwind rules, walked from all over its code. */
#include "base/random.h"
#include "elf/symbols.h"
#include "fuzz.h"
#include "unwind/chain.h"

enum {
    WALKS = 48,
    STACK_WORDS = 64,
};

#define STACK_ADDRESS UINT64_C(0x7ff00000)

static bool find_code(void *context, uint64_t address, struct code_region *region)
{
    *region = *(const struct code_region *)context;
    return range_holds(region->range, address);
}

static uint64_t some_code(const struct elf_symbols *functions, struct random *random)
{
    struct address_range range = functions->items[random_below(random, functions->count)].range;
    return range.start + random_below(random, GREATER(range.end - range.start, 1));
}

static void walk_from_anywhere(struct code_region *region, const struct elf_symbols *functions,
                               struct random *random)
{
    uint64_t stack[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = random_below(random, 4) ? some_code(functions, random)
                                           : STACK_ADDRESS + 8 * random_below(random, STACK_WORDS);
    struct registers registers = {.machine = unwind_table_code(region->table).machine};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (random_below(random, 4) || number == machine_sp_register(registers.machine))
            registers_set(&registers, number, STACK_ADDRESS + 8 * random_below(random, 8));
    registers_set(&registers, machine_pc_register(registers.machine), some_code(functions, random));
    struct unwind_target target = {
        .memory = {STACK_ADDRESS, sizeof stack, .bytes = (const uint8_t *)stack},
        .find_code = find_code,
        .context = region};
    AUTO(unwind_result_free) struct unwind_result result = {0};
    unwind_walk(&target, &registers, &result);
    unwind_check_chain(&target, stack, STACK_WORDS, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(auto_elf_module) struct elf_module *module = NULL;
    error_free(elf_module_from_memory("input", data, size, &module));
    if (!module || !convention_of(elf_module_machine(module)))
        return 0;
    AUTO(vector_free) struct elf_symbols functions = {0};
    elf_list_functions(module, &functions);
    struct code_region region = {.range = elf_extent(module), .table = unwind_table_new(module)};
    struct random random = {hash_bytes(data, size)};
    for (unsigned i = 0; i < WALKS && functions.count; i++)
        walk_from_anywhere(&region, &functions, &random);
    unwind_table_free(region.table);
    return 0;
}
