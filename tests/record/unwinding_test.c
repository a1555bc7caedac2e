/* Unwinding on several threads, on copies of this program's own stack. */
#include "support/scene.h"

#include "base/clock.h"
#include "collect/interface/collector.h"

#include <sched.h>
#include <ucontext.h>

enum {
    LIVES = 8,
    SAMPLES = 1500, /* in each, and some more that have no mappings */
    UNMAPPED = 20,
};

static struct thread_state states[2];
static size_t walked_ahead;

#ifdef __x86_64__
__attribute__((noinline, no_sanitize("address"))) static void capture(size_t which, const char *top)
{
    static uint8_t copies[LENGTH(states)][1 << 14];
    ucontext_t context;
    getcontext(&context);
    const greg_t *saved = context.uc_mcontext.gregs;
    struct thread_state *state = &states[which];
    state->registers.machine = MACHINE_X86_64;
    registers_set(&state->registers, 6, (uint64_t)saved[REG_RBP]);
    registers_set(&state->registers, 7, (uint64_t)saved[REG_RSP]);
    registers_set(&state->registers, 16, (uint64_t)saved[REG_RIP]);
    const volatile char *sp = (const char *)saved[REG_RSP];
    state->stacks[0] = (struct memory_copy){(uintptr_t)sp, (size_t)(top - sp), copies[which]};
    for (size_t i = 0; i < state->stacks[0].size; i++)
        copies[which][i] = (uint8_t)sp[i];
}
#else
static void capture(size_t which, const char *top)
{
    (void)which, (void)top;
}
#endif

__attribute__((noinline)) static void left(const char *top)
{
    capture(0, top);
    alpha();
}

__attribute__((noinline)) static void right(const char *top)
{
    capture(1, top);
    beta();
}

static struct error *open_watcher(struct collector_host *host, const void *options, void **state)
{
    (void)host, (void)options;
    *state = &walked_ahead;
    return NULL;
}

/* A recorder that takes this long is given a helper. */
static void watch(void *state, const struct event *event, const struct event_place *place)
{
    (void)state, (void)place;
    if (event->type == EVENT_EXEC)
        nanosleep(&(struct timespec){.tv_nsec = 25 * MILLISECOND}, NULL);
    walked_ahead += event->type == EVENT_SAMPLE && event->sample.state.walked;
}

static void add_sample(struct scene *scene, uint64_t time)
{
    struct event *event = scene_add(scene, EVENT_SAMPLE, PARENT, time);
    event->sample.state = states[time % 2];
    event->sample.weight = MICROSECOND;
}

TEST(helpers_find_the_same_stacks_and_see_no_mapping_of_another_time)
{
    cpu_set_t cpus[8];
    left(__builtin_frame_address(0));
    right(__builtin_frame_address(0));
    if (!states[0].registers.known || sched_getaffinity(0, sizeof cpus, cpus) ||
        CPU_COUNT_S(sizeof cpus, cpus) < 2)
        skip_because("needs two cores of an x86-64");
    static const struct collector watcher = {.open = open_watcher, .event = watch};
    AUTO(scene_close) struct scene scene = {0};
    scene.options.collectors = (const struct collector_use[]){{.hooks = &watcher}, {0}};
    uint64_t time = 0;
    for (int life = 0; life < LIVES; life++) {
        scene_exec(&scene, PARENT, time++, "parent");
        for (int i = 0; i < UNMAPPED; i++)
            add_sample(&scene, time++);
        scene_map(&scene, PARENT, time++, false);
        for (int i = 0; i < SAMPLES; i++)
            add_sample(&scene, time++);
    }
    scene_play(&scene, time);
    assert_true(walked_ahead > LIVES * SAMPLES / 4);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";left;capture"), LIVES * SAMPLES / 2);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";right;capture"), LIVES * SAMPLES / 2);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_UNKNOWN), LIVES * UNMAPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helpers_find_the_same_stacks_and_see_no_mapping_of_another_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
