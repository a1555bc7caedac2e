#include "support/churn.h"

#include "support/unit.h"

#include "arch/perf_registers.h"
#include "base/buffer.h"
#include "base/system/file.h"
#include "collect/agent/client.h"
#include "collect/agent/collector.h"
#include "collect/code/collector.h"
#include "collect/jitdump/collector.h"
#include "collect/locks/client.h"
#include "collect/marks/client.h"
#include "collect/memory/client.h"
#include "collect/probe/collector.h"
#include "collect/python/collector.h"
#include "collect/python/walk/snapshot.h"
#include "process/live_files.h"
#include "record/endpoints/collector.h"
#include "record/processes/collectors.h"
#include "record/recorder.h"
#include "source/threads/endpoints.h"
#include "store/lock_kind.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_ID = 5000000, /* above any real one */
    FUNCTION_SIZE = 64,
    CACHED_FUNCTIONS = 16,
    ROUNDS_OF_A_BLOCK = 10, /* so that some outlive the window */
};

#define STEP (10 * MICROSECOND)                /* between events */
#define UNUSED_MEMORY UINT64_C(0x200000000000) /* above what ASan reserves */
#define SPACING UINT64_C(0x100000)

struct churn {
    struct record_options options;
    struct replay_script script;
    struct recorder recorder;
    struct sink *sink;
    enum churn_eviction eviction;
    char *path, *dump_path, *library_path;
    int dump, pipe[2];

    struct live_heaps heaps;
    struct heap_options heap_options;
    struct agent_client heap_client, spy;
    const struct agent_client *clients[5];
    struct agent_options agent_options;
    struct collector_use collectors[10];
    struct agent *agent;

    struct map_event library;
    uint64_t code_cache;
    uint32_t server, round, last_id;
    uint64_t now;
};

/* A thread, and the code that it runs. */
struct actor {
    uint32_t pid, tid;
    uint64_t pc;
};

static struct event *new_event(struct churn *churn, enum event_type type, struct actor actor,
                               const struct buffer *extra)
{
    struct event *event =
        event_new(type, actor.pid, actor.tid, churn->now += STEP, extra ? extra->size : 0);
    if (extra)
        memcpy(event_extra(event), extra->data, extra->size);
    return event;
}

static void push(struct churn *churn, struct event *event)
{
    event_queue_push(churn->recorder.queue, event);
}

static void push_name(struct churn *churn, enum event_type type, struct actor actor)
{
    AUTO_FREE char *name = xformat("task-%u", actor.tid);
    push(churn, event_new_named(type, actor.pid, actor.tid, churn->now += STEP, name));
}

static void push_map(struct churn *churn, uint32_t pid, struct map_event map)
{
    push(churn, event_new_map(pid, churn->now += STEP, &map));
}

static struct actor push_fork(struct churn *churn, struct actor parent, bool is_process)
{
    uint32_t id = ++churn->last_id;
    struct actor child = {is_process ? id : parent.pid, id, parent.pc};
    struct event *event = new_event(churn, EVENT_FORK, child, NULL);
    event->fork.parent_pid = parent.pid;
    event->fork.parent_tid = parent.tid;
    push(churn, event);
    push_name(churn, EVENT_NAME, child);
    return child;
}

/* Each stack has the server's one library at its root. */
static struct event *event_with_stack(struct churn *churn, enum event_type type, struct actor actor)
{
    AUTO(buffer_free) struct buffer chain = {0};
    buffer_append(&chain, (uint64_t[]){actor.pc, churn->library.start + 2}, 2 * sizeof(uint64_t));
    struct event *event = new_event(churn, type, actor, &chain);
    *(type == EVENT_SAMPLE ? &event->sample.state : &event->blocked.state) =
        (struct thread_state){.user_chain = event_extra(event), .user_depth = 2};
    return event;
}

static void push_sample(struct churn *churn, struct actor actor)
{
    struct event *event = event_with_stack(churn, EVENT_SAMPLE, actor);
    event->sample.weight = MILLISECOND;
    push(churn, event);
}

static void push_switch(struct churn *churn, struct actor actor, bool out)
{
    struct event *event = new_event(churn, EVENT_SWITCH, actor, NULL);
    event->switched.out = out;
    push(churn, event);
}

static void push_wait(struct churn *churn, struct actor actor, enum wait_kind kind,
                      const char *object, uint64_t endpoint)
{
    push_switch(churn, actor, true);
    struct event *event = event_with_stack(churn, EVENT_BLOCKED, actor);
    event->blocked.kind = kind;
    event->blocked.object = object;
    event->blocked.futex = kind == WAIT_LOCK ? UNUSED_MEMORY + actor.tid : 0;
    event->blocked.ending.endpoint = endpoint;
    push(churn, event);
    push_switch(churn, actor, false);
}

static void push_python_sample(struct churn *churn, struct actor actor)
{
    AUTO_FREE char *name = xformat("handler_%u", actor.tid),
                   *file = xformat("<cell-%u>", actor.tid);
    AUTO(buffer_free) struct buffer script = {0};
    struct python_record frame = {0, 1, 2, (uint32_t)strlen(name) + 1, (uint32_t)strlen(file) + 1};
    buffer_append(&script, &(struct python_snapshot){.gil = UNUSED_MEMORY, .holds_gil = true},
                  sizeof(struct python_snapshot));
    buffer_append(&script, &frame, sizeof frame);
    buffer_append(&script, name, frame.name_size);
    buffer_append(&script, file, frame.file_size);
    buffer_append(&script, &(struct python_record){.joint = 1}, sizeof frame);
    struct event *event = new_event(churn, EVENT_SAMPLE, actor, &script);
    struct thread_state *state = &event->sample.state;
    state->registers.machine = machine_native();
    registers_set(&state->registers, machine_pc_register(machine_native()), actor.pc);
    registers_set(&state->registers, machine_sp_register(machine_native()), UNUSED_MEMORY);
    state->script.bytes = event_extra(event);
    state->script.size = script.size;
    event->sample.weight = MILLISECOND;
    push(churn, event);
}

static void push_record(struct churn *churn, struct actor actor, enum agent_record_type type,
                        const void *fields, const char *name)
{
    const struct agent_record_kind *kind = churn->agent->reader->kinds[type];
    AUTO(buffer_free) struct buffer bytes = {0};
    buffer_append(&bytes, &(struct agent_record){churn->now + STEP, .type = (uint16_t)type},
                  sizeof(struct agent_record));
    buffer_append(&bytes, fields, kind->fields_size);
    if (name)
        buffer_append(&bytes, name, strlen(name) + 1);
    if (kind->tail == TAIL_STACK)
        buffer_append(&bytes, &(struct agent_stack){.registers = {actor.pc, UNUSED_MEMORY}},
                      sizeof(struct agent_stack));
    buffer_append(&bytes, &(uint64_t){0}, -bytes.size % 8);
    ((struct agent_record *)bytes.data)->size = (uint16_t)bytes.size;
    struct event *event = new_event(churn, EVENT_CUSTOM, actor, &bytes);
    event->custom.owner = churn->agent->reader;
    event->custom.data = event_extra(event);
    event->custom.size = bytes.size;
    push(churn, event);
}

static void push_marks(struct churn *churn, struct actor actor)
{
    AUTO_FREE char *name = xformat("request %u", actor.tid), *lost = xformat("lost %u", actor.tid);
    push_record(churn, actor, RECORD_FRAME_BEGIN, "", lost);
    push_record(churn, actor, RECORD_FRAME_BEGIN, "", name);
    push_record(churn, actor, RECORD_TASK_BEGIN, "", name);
    push_record(churn, actor, RECORD_COUNTER, &(double){actor.tid}, name);
    push_record(churn, actor, RECORD_TASK_END, "", NULL);
    push_record(churn, actor, RECORD_FRAME_END, "", name);
}

static void push_lock(struct churn *churn, struct actor actor)
{
    struct agent_area *area = churn->agent->reader->area;
    uint32_t index = 0;
    while (index < area->lock_count && area->locks[index].kind)
        index++;
    area->lock_count += index == area->lock_count;
    struct agent_lock_event wait = {UNUSED_MEMORY + actor.tid, MILLISECOND, .lock = index};
    area->locks[index].pid = actor.pid;
    area->locks[index].address = wait.address;
    area->locks[index].kind = LOCK_MUTEX;
    push_record(churn, actor, RECORD_LOCK_FIRST_USE, &wait, NULL);
    push_record(churn, actor, RECORD_LOCK_WAITED, &wait, NULL);
}

static void push_block(struct churn *churn, struct actor actor, uint32_t round, bool is_freed)
{
    struct agent_heap_event block = {UNUSED_MEMORY + round * SPACING, round + 1, 1,
                                     is_freed ? ACTION_FREE : ACTION_ALLOCATED};
    push_record(churn, actor, is_freed ? RECORD_HEAP_RELEASED : RECORD_HEAP_ALLOCATED, &block,
                NULL);
}

/* The one real library, under a path that spells a number with "/" and "/.". Returns its code. */
static uint64_t push_library(struct churn *churn, uint32_t pid, uint32_t number)
{
    AUTO(buffer_free) struct buffer path = {0};
    for (uint32_t rest = number; rest; rest /= 2)
        buffer_printf(&path, "%s", rest % 2 ? "/." : "/");
    buffer_printf(&path, "%s", churn->library.path);
    struct map_event map = churn->library;
    map.path = buffer_text(&path);
    map.start = 2 * UNUSED_MEMORY + number * SPACING;
    map.end = map.start + (churn->library.end - churn->library.start);
    push_map(churn, pid, map);
    return map.start + 1;
}

/* Over an earlier function of the server's cache. Returns its code. */
static uint64_t log_compilation(struct churn *churn)
{
    uint64_t address =
        churn->code_cache + (uint64_t)churn->round % CACHED_FUNCTIONS * FUNCTION_SIZE;
    struct {
        uint32_t id, size;
        uint64_t time, thread, mapped_at, address, code_size, index;
        char name[32], code[FUNCTION_SIZE];
    } load = {0,       sizeof load, churn->now,    0,
              address, address,     FUNCTION_SIZE, .index = churn->round};
    snprintf(load.name, sizeof load.name, "compiled_%u", churn->round);
    assert_true(file_write_all(churn->dump, &load, sizeof load));
    return address + 1;
}

static void play_thread(struct churn *churn, struct actor server, uint64_t pc, const char *peer)
{
    struct actor thread = push_fork(churn, server, false);
    thread.pc = pc;
    push_sample(churn, thread);
    push_marks(churn, thread);
    push_wait(churn, thread, WAIT_LOCK, NULL, 0);
    push_wait(churn, thread, WAIT_SOCKET, peer,
              endpoint_of_descriptor(server.pid, server.pid, churn->pipe[0]));
    push_python_sample(churn, thread);
    if (thread.tid % CHURN_THREADS == 0)
        push_block(churn, thread, churn->round, false);
    push(churn, new_event(churn, EVENT_EXIT, thread, NULL));
}

static void play_process(struct churn *churn, struct actor server, const char *peer)
{
    struct actor child = push_fork(churn, server, true);
    push_name(churn, EVENT_EXEC, child);
    push_map(churn, child.pid, churn->library);
    AUTO_FREE char *path = xformat("/gone/%u.so", child.pid);
    push_map(churn, child.pid, (struct map_event){SPACING, 2 * SPACING, .path = path});
    push_map(churn, child.pid, (struct map_event){2 * SPACING, 3 * SPACING, .path = ""});
    for (child.pc = SPACING; child.pc < 3 * SPACING; child.pc += SPACING)
        push_sample(churn, child);
    child.pc = churn->library.start + 1;
    push_lock(churn, child);
    push_block(churn, child, churn->round, false);
    push_python_sample(churn, child);
    push_wait(churn, child, WAIT_SOCKET, peer, 0);
    push(churn, new_event(churn, EVENT_EXIT, child, NULL));
}

static void write_until(struct churn *churn, uint64_t time, bool whole)
{
    struct recorder *recorder = &churn->recorder;
    event_queue_advance(recorder->queue, churn->now = time);
    recorder_step(recorder, time);
    /* Time runs far faster here than the namer, whose backlog would keep libraries alive. */
    if (churn->round % ROUNDS_OF_A_BLOCK == 0)
        naming_finish(recorder->naming);
    recorder_checkpoint(recorder, whole);
    assert_success(churn->sink->write(churn->sink, recorder->store, recorder->run, whole));
    if (churn->eviction == CHURN_EVICTS_ALWAYS)
        recorder_evict(recorder, churn->sink);
    else if (churn->eviction == CHURN_EVICTS_AS_USUAL)
        recorder_forget(recorder, churn->sink);
}

static void close_pipe(const struct churn *churn)
{
    auto_close(&churn->pipe[0]);
    auto_close(&churn->pipe[1]);
}

static void play_round(struct churn *churn)
{
    struct actor server = {churn->server, churn->server, churn->library.start + 1};
    uint64_t end = churn->recorder.start + ++churn->round * CHURN_ROUND;
    uint64_t anonymous = UNUSED_MEMORY + churn->round * SPACING;
    close_pipe(churn);
    assert_int_equal(pipe2(churn->pipe, O_CLOEXEC), 0);
    push_map(churn, server.pid, (struct map_event){anonymous, anonymous + SPACING, .path = ""});
    uint64_t places[] = {push_library(churn, server.pid, churn->round), anonymous,
                         log_compilation(churn), server.pc};
    AUTO_FREE char *peer = xformat("tcp peer-%u", churn->round);
    for (size_t i = 0; i < CHURN_THREADS; i++)
        play_thread(churn, server, places[i % LENGTH(places)], peer);
    if (churn->round > ROUNDS_OF_A_BLOCK)
        push_block(churn, server, churn->round - ROUNDS_OF_A_BLOCK, true);
    play_process(churn, server, peer);
    write_until(churn, end, false);
}

void churn_play(struct churn *churn, uint32_t rounds)
{
    while (rounds--)
        play_round(churn);
}

const char *churn_save(struct churn *churn)
{
    write_until(churn, churn->now, true);
    return churn->path;
}

const struct store *churn_store(const struct churn *churn)
{
    return churn->recorder.store;
}

/* A client without records, to learn where the others' come from. */
static void *open_spy(struct agent *agent, const void *churn)
{
    ((struct churn *)churn)->agent = agent;
    return NULL;
}

static void list_collectors(struct churn *churn)
{
    static const struct agent_record_kind no_kinds[1];
    static const struct code_options code;
    static const struct probe_options probe;
    churn->heap_options.heaps = &churn->heaps;
    churn->heap_client = agent_client_heap(&churn->heap_options);
    churn->spy = (struct agent_client){no_kinds, .options = churn, .open = open_spy, .close = free};
    const struct agent_client *clients[] = {&agent_client_marks, &agent_client_locks,
                                            &churn->heap_client, &churn->spy};
    memcpy(churn->clients, clients, sizeof clients);
    churn->agent_options.clients = churn->clients;
    const struct collector_use collectors[] = {
        {&collector_arguments, NULL}, {&collector_socket_roles, NULL},
        {&collector_endpoints, NULL}, {&collector_agent, &churn->agent_options},
        {&collector_jitdump, NULL},   {&collector_python, NULL},
        {&collector_code, &code},     {&collector_probe, &probe},
    };
    churn->options.collectors = memcpy(churn->collectors, collectors, sizeof collectors);
}

/* The smallest that every glibc has. */
static void find_library(struct churn *churn)
{
    assert_non_null(dlopen("libutil.so.1", RTLD_NOW));
    AUTO(process_maps_free) struct process_maps maps;
    process_maps_read(&maps, churn->server);
    vector_for_each (line, &maps.lines)
        if (line->executable && strstr(line->map.path, "/libutil"))
            churn->library = line->map;
    assert_non_null(churn->library.path);
    churn->library.path = churn->library_path = xstrdup(churn->library.path);
}

/* The server is this process, so that /proc shows which of its mappings and pipes are gone. */
static void start_server(struct churn *churn)
{
    static char code_cache[CACHED_FUNCTIONS * FUNCTION_SIZE];
    const uint32_t header[10] = {0x4a695444, 1, sizeof header};
    struct stat status;
    churn->dump = open(churn->dump_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(file_write_all(churn->dump, header, sizeof header));
    assert_int_equal(fstat(churn->dump, &status), 0);
    churn->code_cache = (uintptr_t)code_cache;
    push_name(churn, EVENT_EXEC, (struct actor){churn->server, .tid = churn->server});
    push_map(churn, churn->server, churn->library);
    push_map(
        churn, churn->server,
        (struct map_event){churn->code_cache, churn->code_cache + sizeof code_cache, .path = ""});
    push_map(
        churn, churn->server,
        (struct map_event){SPACING, SPACING + 1, .inode = status.st_ino, .path = churn->dump_path});
}

struct churn *churn_open(const char *folder, uint64_t start, enum churn_eviction eviction)
{
    struct churn *churn = xmalloc(sizeof *churn);
    *churn = (struct churn){.options.keep_last_s = (double)CHURN_WINDOW / SECOND,
                            .script.traits.sees_switches = true,
                            .eviction = eviction,
                            .path = xformat("%s/window-%d.dwell", folder, eviction),
                            .dump_path = xformat("%s/jit-%d.dump", folder, eviction),
                            .pipe = {-1, -1},
                            .server = (uint32_t)getpid(),
                            .last_id = FIRST_ID,
                            .now = start};
    list_collectors(churn);
    find_library(churn);
    struct recorder *recorder = &churn->recorder;
    assert_success(ring_sink_open(churn->path, CHURN_WINDOW, RING_SAVES_WHOLE,
                                  &(struct trigger_options){0}, &churn->sink));
    assert_success(recorder_open(recorder, &churn->options, store_new()));
    assert_success(recorder_start(recorder, replay_source_open(&churn->script, recorder->queue)));
    recorder->start = start;
    start_server(churn);
    return churn;
}

void churn_close(struct churn **churn)
{
    struct churn *self = *churn;
    recorder_finish(&self->recorder, self->now, NULL);
    recorder_free(&self->recorder);
    store_free(self->recorder.store);
    self->sink->close(self->sink);
    close_pipe(self);
    close(self->dump);
    free(self->path);
    free(self->dump_path);
    free(self->library_path);
    free(self);
}
