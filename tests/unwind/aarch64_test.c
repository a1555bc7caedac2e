/* AArch64 frames on hand-made stacks, so that any machine can check them. */
#include "elf/symbols.h"
#include "support/unit.h"
#include "unwind/walk.h"

#define STACK UINT64_C(0x7f0000001000)
#define SIGNATURE UINT64_C(0x002d000000000000)

enum {
    FP = 29,
    LINK = 30,
    SP = 31,
    PC = 32,
};

static struct elf_module *build(const char *flags)
{
    AUTO_FREE char *program = scratch_path("freestanding");
    AUTO_FREE char *command = xformat("clang --target=aarch64-linux-gnu -O2 -nostdlib -fuse-ld=lld "
                                      "-mbranch-protection=pac-ret %s "
                                      "'%s/tests/programs/unwind/freestanding.c' -o %s",
                                      flags, getenv("DWELL_SOURCE"), program);
    struct elf_module *module = NULL;
    if (!system(command))
        assert_success(elf_module_open(program, &module));
    return module;
}

static uint64_t start_of(struct elf_module *module, const char *name)
{
    struct elf_symbol function;
    assert_true(elf_function_named(module, name, &function));
    return function.range.start;
}

static uint64_t return_into(struct elf_module *module, const char *name)
{
    struct code_view code = module_code_view(module);
    uint64_t address = start_of(module, name) + 4;
    while (!follows_call(&code, address))
        address += 4;
    return address;
}

static bool find_code(void *context, uint64_t address, struct code_region *region)
{
    *region = *(const struct code_region *)context;
    return range_holds(region->range, address);
}

static void a_leaf_returns_by_the_link_register_and_signatures_are_dropped(void **flags)
{
    AUTO(auto_elf_module) struct elf_module *module = build(*flags);
    if (!module)
        skip_because("clang and lld are needed to build for AArch64");
    /* The varying part of a frame, and then two frame records. */
    uint64_t stack[16] = {[8] = STACK + 80,
                          return_into(module, "framed") | SIGNATURE,
                          [10] = STACK + 96,
                          return_into(module, "_start") | SIGNATURE};
    struct registers registers = {.machine = MACHINE_AARCH64};
    registers_set(&registers, PC, start_of(module, "leaf") + 4);
    registers_set(&registers, LINK, return_into(module, "varying"));
    registers_set(&registers, SP, STACK);
    registers_set(&registers, FP, STACK + 64);
    struct code_region region = {.range = elf_extent(module), .table = unwind_table_new(module)};
    struct unwind_target target = {.memory = {STACK, sizeof stack, (const uint8_t *)stack},
                                   .find_code = find_code,
                                   .context = &region};
    AUTO(unwind_result_free) struct unwind_result result = {0};
    unwind_walk(&target, &registers, &result);
    unwind_table_free(region.table);

    static const char *const expected[] = {"leaf", "varying", "framed", "_start"};
    assert_int_equal(result.frames.count, LENGTH(expected));
    assert_int_equal(result.certain, LENGTH(expected));
    for (size_t i = 0; i < LENGTH(expected); i++) {
        struct elf_symbol function;
        assert_true(elf_function_at(module, result.frames.items[i].address, &function));
        assert_string_equal(function.name, expected[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_leaf_returns_by_the_link_register_and_signatures_are_dropped,
                                  "-funwind-tables"),
        cmocka_unit_test_prestate(a_leaf_returns_by_the_link_register_and_signatures_are_dropped,
                                  "-fno-unwind-tables -fno-asynchronous-unwind-tables"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
