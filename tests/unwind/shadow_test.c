/* At every instruction of a program, the unwinder must give the stack that stepping has seen. */
#include "base/clock.h"
#include "process/live_files.h"
#include "process/naming/naming.h"
#include "process/procfs.h"
#include "process/stacks.h"
#include "support/unit.h"
#include "unwind/stepper.h"

enum expectation {
    FROM_EXEC = 1,
    LACKS_TABLES = 2, /* some stacks may be marked, though none may be wrong */
};

struct variant {
    const char *name, *compile;
    unsigned expectations;
};

struct locations VECTOR(location_id);

struct tally {
    size_t walks, marked, wrong;
};

struct subject {
    struct stepper stepper;
    struct store *store;
    struct modules *modules;
    struct stacks *stacks;
    struct address_space space;
    struct locations outer; /* the frames that were there when stepping began */
    struct locations expected, found;
};

static void read_maps(struct subject *subject)
{
    uint32_t pid = (uint32_t)subject->stepper.pid;
    AUTO_FREE char *text = procfs_read_maps(pid, pid);
    struct maps_line parsed;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (procfs_parse_maps_line(line, &parsed) && parsed.executable)
            address_space_map(&subject->space,
                              modules_map(subject->modules, pid, clock_now(), &parsed.map));
}

static bool read_stack(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct stepper *stepper = context;
    return registers_sp(&stepper->registers) - address - 1 >= 4096 &&
           process_read((uint32_t)stepper->pid, address, bytes, size) == size;
}

/* Lists the frames from the leaf up to any mark, and says whether there was one. As with perf, the
 * bytes below the stack pointer cannot be read. */
static bool walk(struct subject *subject, const struct registers *registers)
{
    uint8_t bytes[2048];
    uint64_t sp = registers_sp(registers);
    size_t size = process_read((uint32_t)subject->stepper.pid, sp, bytes, sizeof bytes);
    struct thread_state state = {.registers = *registers, .stacks = {{sp, size, bytes}}};
    struct stack_reader reader = {read_stack, &subject->stepper};
    stack_id stack = stacks_intern(subject->stacks, &subject->space, &state, &reader).stack;
    subject->found.count = 0;
    for (; stack; stack = stack_at(subject->store, stack)->caller) {
        location_id location = stack_at(subject->store, stack)->location;
        if (!location_at(subject->store, location)->module)
            return true;
        vector_push(&subject->found, location);
    }
    return false;
}

static location_id locate(struct subject *subject, uint64_t address, bool is_call)
{
    return stacks_location(subject->stacks, &subject->space, address, is_call);
}

static void expect(struct subject *subject)
{
    const struct stepper *stepper = &subject->stepper;
    uint64_t pc = registers_pc(&stepper->registers);
    if (!stepper->shadow.count && subject->outer.count &&
        *vector_last(&subject->outer) == locate(subject, pc, true))
        subject->outer.count--;
    subject->expected.count = 0;
    vector_push(&subject->expected, locate(subject, pc, false));
    for (size_t i = stepper->shadow.count; i-- > 0;)
        vector_push(&subject->expected, locate(subject, stepper->shadow.items[i].address,
                                               stepper->shadow.items[i].is_call));
    for (size_t i = subject->outer.count; i-- > 0;)
        vector_push(&subject->expected, subject->outer.items[i]);
}

static void print_stack(struct subject *subject, const char *title, const struct locations *stack)
{
    struct store *store = subject->store;
    struct naming *naming = naming_new(store, 0, subject->modules);
    naming_finish(naming);
    naming_free(naming);
    print_message("%s:", title);
    vector_for_each (id, stack)
        print_message(" %s@%lx",
                      text_at(store, function_at(store, location_outer_function(store, *id))->name),
                      location_at(store, *id)->address);
    print_message("\n");
}

static void check(struct subject *subject, const struct registers *registers, struct tally *tally,
                  bool may_be_marked)
{
    bool marked = walk(subject, registers);
    const struct locations *found = &subject->found, *expected = &subject->expected;
    bool right = found->count && found->count <= expected->count &&
                 (marked || found->count == expected->count) &&
                 !memcmp(found->items, expected->items, found->count * sizeof *found->items);
    tally->walks++;
    tally->marked += marked;
    tally->wrong += !right;
    if ((!right && tally->wrong <= 3) || (marked && !may_be_marked && tally->marked <= 3)) {
        print_stack(subject, "expected", expected);
        print_stack(subject, marked ? "found, then a mark" : "found", found);
    }
}

/* /proc shows no more than this of a blocked thread. */
static struct registers only_sp_and_pc(const struct registers *all)
{
    struct registers few = {.machine = all->machine};
    registers_set(&few, machine_pc_register(all->machine), registers_pc(all));
    registers_set(&few, machine_sp_register(all->machine), registers_sp(all));
    return few;
}

static char *build(const struct variant *variant)
{
    AUTO_FREE char *program = scratch_path(variant->name);
    AUTO_FREE char *probe = xformat("echo 'int main(){}' | %s -xc - -o %s 2>/dev/null && %s",
                                    variant->compile, program, program);
    AUTO_FREE char *command = xformat("%s '%s/tests/programs/unwind/stepped.c' -o %s 2>/dev/null",
                                      variant->compile, getenv("DWELL_SOURCE"), program);
    if (!system(command))
        return TAKE(program);
    assert_int_not_equal(system(probe), 0);
    return NULL;
}

static void follow(struct subject *subject, unsigned expectations, struct tally *running,
                   struct tally *blocked)
{
    struct stepper *stepper = &subject->stepper;
    read_maps(subject);
    assert_false(walk(subject, &stepper->registers));
    for (size_t i = subject->found.count; i-- > 1;)
        vector_push(&subject->outer, subject->found.items[i]);
    while (stepper_step(stepper)) {
        if (stepper->made_system_call)
            read_maps(subject);
        expect(subject);
        check(subject, &stepper->registers, running, expectations & LACKS_TABLES);
        struct registers few = only_sp_and_pc(&stepper->registers);
        check(subject, &few, blocked, true);
    }
}

static void every_step_has_the_true_stack(void **state)
{
    const struct variant *variant = *state;
    char *program = build(variant);
    if (!program)
        skip_because("`%s` makes no program that runs here", variant->compile);
    struct subject subject = {.store = store_new()};
    subject.modules = modules_new(subject.store, 0, MODULES_LIVE);
    subject.stacks = stacks_new(subject.store, subject.modules);
    struct tally running = {0}, blocked = {0};
    stepper_start(&subject.stepper, program, variant->expectations & FROM_EXEC);
    follow(&subject, variant->expectations, &running, &blocked);
    print_message("%zu steps, %zu marked; from SP and PC alone, %zu marked\n", running.walks,
                  running.marked, blocked.marked);
    stepper_end(&subject.stepper);
    stacks_free(subject.stacks);
    modules_free(subject.modules);
    store_free(subject.store);
    address_space_free(&subject.space);
    vector_free(&subject.outer);
    vector_free(&subject.expected);
    vector_free(&subject.found);
    free(program);

    assert_true(running.walks > 1000);
    assert_int_equal(running.wrong, 0);
    assert_int_equal(blocked.wrong, 0);
    assert_in_range(running.marked, 0,
                    variant->expectations & LACKS_TABLES ? running.walks / 50 : 0);
    assert_in_range(blocked.marked, 0, blocked.walks / 2);
}

#define NO_TABLES " -fno-asynchronous-unwind-tables -fno-unwind-tables"

int main(int count, char **words)
{
    static struct variant variants[] = {
        {"optimised", "cc -O2", FROM_EXEC},
        {"unoptimised", "cc -O0", 0},
        {"frame-pointers", "cc -O2 -fno-omit-frame-pointer", 0},
        {"static", "cc -O2 -static", 0},
        {"stripped-fixed-address", "cc -O2 -s -no-pie", 0},
        {"debug-frame", "cc -O2 -g" NO_TABLES, 0},
        {"no-tables", "cc -O2" NO_TABLES, LACKS_TABLES},
        {"no-tables-stripped", "cc -O2 -s -fno-omit-frame-pointer" NO_TABLES, LACKS_TABLES},
        {"clang-lld", "clang -O2 -fuse-ld=lld", LACKS_TABLES},
        {"musl", "musl-gcc -O2 -static", LACKS_TABLES},
        {"musl-stripped", "musl-gcc -O2 -static -s", LACKS_TABLES},
        {"musl-shared", "musl-gcc -O2", LACKS_TABLES},
#ifdef __aarch64__
        {"signed-returns", "cc -O2 -mbranch-protection=standard", 0},
#else
        /* The tables of glibc's 32-bit memcpy are wrong. */
        {"32-bit", "cc -m32 -O2", LACKS_TABLES},
        {"32-bit-static", "cc -m32 -O0 -static", LACKS_TABLES},
#endif
    };
    struct CMUnitTest tests[LENGTH(variants)];
    size_t chosen = 0;
    for (size_t i = 0; i < LENGTH(variants); i++)
        if (count < 2 || strstr(variants[i].name, words[1]))
            tests[chosen++] = (struct CMUnitTest){.name = variants[i].name,
                                                  .test_func = every_step_has_the_true_stack,
                                                  .initial_state = &variants[i]};
    return run_suite(tests, chosen, NULL, NULL);
}
