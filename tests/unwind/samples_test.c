/* Samples whose stack copy is empty. */
#include "process/events/perf_records.h"
#include "process/stacks.h"
#include "support/unit.h"

#define CODE UINT64_C(0x400000)

static struct stack_outcome intern_sample(uint16_t mode, uint64_t pc, size_t *depth)
{
    struct perf_event_attr attributes = {
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = 1 << 7 | 1 << 8, /* the stack pointer and the program counter */
    };
    uint64_t words[] = {
        PERF_RECORD_SAMPLE | (uint64_t)mode << 32, pc, PERF_SAMPLE_REGS_ABI_64, 0x7000, pc, 0};
    struct cursor record = cursor_over(words, sizeof words);
    AUTO_FREE struct event *event = perf_record_decode(&record, &attributes, MACHINE_X86_64);
    AUTO(auto_store) struct store *store = store_new();
    struct modules *modules = modules_new(store, 0, MODULES_RECORDED);
    struct stacks *stacks = stacks_new(store, modules);
    AUTO(address_space_free) struct address_space space = {0};
    address_space_map(&space,
                      modules_map(modules, 1, 0,
                                  &(struct map_event){.start = CODE, .end = 2 * CODE, .path = ""}));
    struct stack_outcome outcome = stacks_intern(stacks, &space, &event->sample.state, NULL);
    *depth = 0;
    for (stack_id at = outcome.stack; at; at = stack_at(store, at)->caller)
        ++*depth;
    stacks_free(stacks);
    modules_free(modules);
    return outcome;
}

TEST(a_function_whose_stack_page_is_untouched_is_no_root)
{
    size_t depth;
    assert_true(intern_sample(PERF_RECORD_MISC_USER, CODE, &depth).truncated);
    assert_int_equal(depth, 2);
}

TEST(the_kernel_has_no_caller_while_it_loads_a_program)
{
    size_t depth;
    assert_false(intern_sample(PERF_RECORD_MISC_KERNEL, 3 * CODE, &depth).truncated);
    assert_int_equal(depth, 1);
    assert_true(intern_sample(PERF_RECORD_MISC_KERNEL, CODE, &depth).truncated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_whose_stack_page_is_untouched_is_no_root),
        cmocka_unit_test(the_kernel_has_no_caller_while_it_loads_a_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
