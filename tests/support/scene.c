#include "support/scene.h"

#include "base/clock.h"
#include "base/text/lines.h"
#include "record/recorder.h"

#include <link.h>
#include <sys/stat.h>

static volatile int sink;

void outer(void)
{
    sink = 1;
}

void alpha(void)
{
    sink = 2;
}

void beta(void)
{
    sink = 3;
}

void scene_close(struct scene *scene)
{
    vector_free(&scene->script.events);
    profile_free(&scene->profile);
}

static uint32_t pid_of(uint32_t tid)
{
    return tid == WORKER ? PARENT : tid;
}

static uint64_t clock_at(uint64_t time)
{
    static uint64_t start;
    start = start ? start : clock_now();
    return start + time * MICROSECOND;
}

struct event *scene_add(struct scene *scene, enum event_type type, uint32_t tid, uint64_t time)
{
    struct event *event = event_new(type, pid_of(tid), tid, clock_at(time), 2 * sizeof(uint64_t));
    vector_push(&scene->script.events, event);
    return event;
}

void scene_exec(struct scene *scene, uint32_t tid, uint64_t time, const char *name)
{
    vector_push(&scene->script.events, event_new_named(EVENT_EXEC, tid, tid, clock_at(time), name));
}

void scene_fork(struct scene *scene, uint32_t tid, uint64_t time)
{
    struct event *event = scene_add(scene, EVENT_FORK, tid, time);
    event->fork.parent_pid = event->fork.parent_tid = PARENT;
}

static int find_own_code(struct dl_phdr_info *program, size_t size, void *context)
{
    struct map_event *map = context;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; !map->end; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            map->start = program->dlpi_addr + segment->p_vaddr;
            map->end = map->start + segment->p_memsz;
            map->offset = segment->p_offset;
        }
    return (int)size;
}

void scene_map(struct scene *scene, uint32_t tid, uint64_t time, bool anonymous)
{
    AUTO_FREE char *path = realpath("/proc/self/exe", NULL);
    struct stat status;
    assert_int_equal(stat("/proc/self/exe", &status), 0);
    struct map_event map = {.path = ""};
    if (!anonymous)
        map = (struct map_event){.path = path, .device = status.st_dev, .inode = status.st_ino};
    dl_iterate_phdr(find_own_code, &map);
    vector_push(&scene->script.events, event_new_map(pid_of(tid), clock_at(time), &map));
}

static struct thread_state state_in(struct event *event, void (*leaf)(void))
{
    uint64_t *chain = event_extra(event);
    chain[0] = (uintptr_t)leaf;
    chain[1] = (uintptr_t)outer + 1;
    return (struct thread_state){.user_chain = chain, .user_depth = 2};
}

void scene_sample(struct scene *scene, uint32_t tid, uint64_t time, void (*leaf)(void))
{
    struct event *event = scene_add(scene, EVENT_SAMPLE, tid, time);
    event->sample.state = state_in(event, leaf);
    event->sample.weight = MILLISECOND;
}

void scene_off_cpu_sample(struct scene *scene, uint32_t tid, uint64_t time, void (*leaf)(void),
                          enum wait_kind kind)
{
    struct event *event = scene_add(scene, EVENT_BLOCKED, tid, time);
    event->blocked.state = state_in(event, leaf);
    event->blocked.kind = kind;
}

void scene_switch(struct scene *scene, uint32_t tid, uint64_t out, uint64_t in, bool preempted)
{
    struct event *event = scene_add(scene, EVENT_SWITCH, tid, out);
    event->switched.out = true;
    event->switched.preempted = preempted;
    scene_add(scene, EVENT_SWITCH, tid, in);
}

const struct store *scene_play(struct scene *scene, uint64_t end)
{
    scene->script.start = clock_at(0);
    scene->script.end = clock_at(end);
    struct store *store = store_new();
    assert_success(recorder_replay(&scene->options, &scene->script, store));
    assert_success(profile_adopt(&scene->profile, store));
    return store;
}

static char *fold(const struct store *store, stack_id id)
{
    char *text = xstrdup("");
    for (; id; id = stack_at(store, id)->caller) {
        AUTO_FREE char *callees = text;
        function_id function = location_outer_function(store, stack_at(store, id)->location);
        text = xformat(";%s%s", function_name(store, function), callees);
    }
    return text;
}

uint64_t scene_time(const struct scene *scene, uint32_t tid, enum wait_kind kind,
                    const char *frames)
{
    const struct store *store = scene->profile.store;
    uint64_t sum = 0;
    table_for_each (sample, sample, store) {
        AUTO_FREE char *stack = fold(store, sample->stack);
        if (thread_at(store, sample->thread)->tid == tid &&
            measure_at(store, sample->measure)->wait == kind && text_ends_with(stack, frames))
            sum += sample->weight;
    }
    return sum / MICROSECOND;
}
