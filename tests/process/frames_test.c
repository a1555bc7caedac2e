/* Frame providers, on hand-made stacks of frame pointers in code that has no file. */
#include "base/buffer.h"
#include "process/stacks.h"
#include "support/unit.h"

#define CODE UINT64_C(0x400000)
#define MOVED_CODE UINT64_C(0x900000)
#define STACK UINT64_C(0x7000)
#define OTHER_STACK UINT64_C(0x5000)

enum {
    FP = 6,
    SP = 7,
    PC = 16,
};

/* Frames begin at 0, 32, 64 and 96 bytes, and the last one's record is past the copy. */
static const uint64_t stack[] = {[2] = STACK + 48, CODE + 0x21,        [6] = STACK + 80,
                                 CODE + 0x31,      [10] = STACK + 112, CODE + 0x41};
static const uint64_t other_stack[] = {CODE + 0x51};

struct fixture {
    struct store *store;
    struct modules *modules;
    struct stacks *stacks;
    struct address_space space;
    struct thread_state state;
    struct stack_outcome outcome;
    uint64_t script_sp; /* where the interpreter of insert_script() keeps its frames */
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    fixture->store = store_new();
    fixture->modules = modules_new(fixture->store, 0, MODULES_RECORDED);
    fixture->stacks = stacks_new(fixture->store, fixture->modules);
    struct map_event code = {.start = CODE, .end = 2 * CODE, .path = ""};
    address_space_map(&fixture->space, modules_map(fixture->modules, 1, 0, &code));
    fixture->state = (struct thread_state){
        .registers.machine = MACHINE_X86_64,
        .stacks = {{STACK, sizeof stack, (const uint8_t *)stack},
                   {OTHER_STACK, sizeof other_stack, (const uint8_t *)other_stack}}};
    registers_set(&fixture->state.registers, PC, CODE + 0x10);
    registers_set(&fixture->state.registers, SP, STACK);
    registers_set(&fixture->state.registers, FP, STACK + 16);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    address_space_free(&fixture->space);
    stacks_free(fixture->stacks);
    modules_free(fixture->modules);
    auto_store(&fixture->store);
    free(fixture);
    return 0;
}

static void add(struct fixture *fixture,
                void (*rewrite)(void *, const struct sampled_thread *, struct frame_list *))
{
    stacks_add_provider(fixture->stacks,
                        (struct frame_provider){.rewrite = rewrite, .context = fixture});
}

static struct stack_frame named(struct fixture *fixture, const char *name)
{
    return (struct stack_frame){.location = location_of_marker(fixture->store, name)};
}

/* `expected` has the leaf first: names, and the last byte of each address. */
static void assert_stack(struct fixture *fixture, const char *expected)
{
    static const char *const names[] = {MARKER_TRUNCATED, MARKER_INFERRED, MARKER_UNKNOWN, "inner",
                                        "outer"};
    AUTO(buffer_free) struct buffer text = {0};
    fixture->outcome = stacks_intern(fixture->stacks, &fixture->space, &fixture->state, NULL);
    for (stack_id at = fixture->outcome.stack; at; at = stack_at(fixture->store, at)->caller) {
        location_id location = stack_at(fixture->store, at)->location;
        if (location_at(fixture->store, location)->module)
            buffer_printf(&text, " %x", (uint8_t)location_at(fixture->store, location)->address);
        for (size_t i = 0; i < LENGTH(names); i++)
            if (location == named(fixture, names[i]).location)
                buffer_printf(&text, " %s", names[i]);
    }
    assert_string_equal(buffer_text(&text) + 1, expected);
}

static void frames_carry_their_stack_pointers(void **state)
{
    struct fixture *fixture = *state;
    struct sampled_thread thread = {&fixture->space, &fixture->state, NULL,
                                    &(struct frame_providers){0}};
    AUTO(frame_list_free) struct frame_list list = {0};
    frame_list_fill(&list, &thread, FRAMES_FROM_REGISTERS);
    assert_int_equal(list.frames.count, 4);
    for (size_t i = 0; i < list.frames.count; i++)
        assert_int_equal(list.frames.items[i].sp, STACK + 32 * i);
    assert_stack(fixture, "10 [inferred] 20 30 40 [truncated]");
}

/* As an interpreter would: its two frames are callees of the native one that holds their state. */
static void insert_script(void *context, const struct sampled_thread *thread,
                          struct frame_list *list)
{
    (void)thread;
    struct fixture *fixture = context;
    struct stack_frame script[] = {named(fixture, "inner"), named(fixture, "outer")};
    size_t index = 0;
    while (index + 1 < list->frames.count && list->frames.items[index + 1].sp <= fixture->script_sp)
        index++;
    script[0].is_inferred = list->frames.items[index].is_inferred;
    frame_list_splice(list, index, 0, script, LENGTH(script));
}

static void named_frames_are_interleaved_by_stack_pointer(void **state)
{
    struct fixture *fixture = *state;
    add(fixture, insert_script);
    fixture->script_sp = STACK + 72;
    assert_stack(fixture, "10 [inferred] 20 inner outer 30 40 [truncated]");
    fixture->script_sp = STACK + 40;
    assert_stack(fixture, "10 [inferred] inner outer 20 30 40 [truncated]");
    fixture->script_sp = STACK + 8;
    assert_stack(fixture, "inner outer 10 [inferred] 20 30 40 [truncated]");
}

static void drop_two(void *context, const struct sampled_thread *thread, struct frame_list *list)
{
    (void)context, (void)thread;
    frame_list_splice(list, 1, 2, NULL, 0);
}

static void dropping_a_guessed_frame_leaves_its_callers_in_doubt(void **state)
{
    add(*state, drop_two);
    assert_stack(*state, "10 [inferred] 40 [truncated]");
}

static void each_provider_sees_what_the_one_before_left(void **state)
{
    struct fixture *fixture = *state;
    fixture->script_sp = STACK + 8;
    add(fixture, insert_script);
    add(fixture, drop_two);
    assert_stack(fixture, "inner [inferred] 20 30 40 [truncated]");
}

static void replace_all(void *context, const struct sampled_thread *thread, struct frame_list *list)
{
    struct stack_frame frame =
        named(context, registers_pc(&thread->state->registers) % 2 ? "inner" : "outer");
    frame_list_splice(list, 0, list->frames.count, &frame, 1);
    list->end = UNWIND_WHOLE;
}

static void a_replaced_stack_is_whole_and_not_taken_for_the_one_before(void **state)
{
    struct fixture *fixture = *state;
    assert_stack(fixture, "10 [inferred] 20 30 40 [truncated]");
    assert_true(fixture->outcome.too_short);
    add(fixture, replace_all);
    assert_stack(fixture, "outer");
    assert_false(fixture->outcome.truncated || fixture->outcome.too_short);
    registers_set(&fixture->state.registers, PC, CODE + 0x11);
    assert_stack(fixture, "inner");
}

static void go_on_elsewhere(void *context, const struct sampled_thread *thread,
                            struct frame_list *list)
{
    (void)context;
    uint64_t pc;
    assert_false(sampled_thread_read(thread, OTHER_STACK + sizeof other_stack, &pc));
    assert_true(sampled_thread_read(thread, OTHER_STACK, &pc));
    struct registers registers = {.machine = MACHINE_X86_64};
    registers_set(&registers, PC, pc);
    registers_set(&registers, SP, OTHER_STACK + sizeof pc);
    frame_list_continue(list, thread, &registers);
}

static void unwinding_goes_on_from_another_stack(void **state)
{
    struct fixture *fixture = *state;
    add(fixture, go_on_elsewhere);
    assert_stack(fixture, "10 [inferred] 20 30 40 50 [truncated]");
    assert_false(fixture->outcome.too_short);
}

static void move_back(void *context, uint32_t pid, struct registers *registers)
{
    (void)context, (void)pid;
    registers->value[PC] -= MOVED_CODE - CODE;
}

static void relocated_code_is_unwound_as_its_original(void **state)
{
    struct fixture *fixture = *state;
    registers_set(&fixture->state.registers, PC, MOVED_CODE + 0x10);
    assert_stack(fixture, "[unknown] [truncated]");
    stacks_add_provider(fixture->stacks, (struct frame_provider){.undo_relocation = move_back});
    assert_stack(fixture, "10 [inferred] 20 30 40 [truncated]");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(frames_carry_their_stack_pointers),
        CASE(named_frames_are_interleaved_by_stack_pointer),
        CASE(dropping_a_guessed_frame_leaves_its_callers_in_doubt),
        CASE(each_provider_sees_what_the_one_before_left),
        CASE(a_replaced_stack_is_whole_and_not_taken_for_the_one_before),
        CASE(unwinding_goes_on_from_another_stack),
        CASE(relocated_code_is_unwound_as_its_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
