#include "collect/calls/inject/counting_threads.h"

#include "base/clock.h"
#include "collect/calls/inject/space.h"

enum {
    /* The kernel frees only 2048 robust futexes of a thread that dies, and each arena has one. */
    MOST_ARENAS = 2000,
    LARGEST_CLASS_TO_START = 3,
    MOST_MISSES = 200,
};

#define SHORTEST_POLL_NS (50 * MICROSECOND)
#define LONGEST_POLL_NS MILLISECOND
#define NO_ROOM                                                                                    \
    "a process could not be given more memory to count in. Its `ulimit -v` is tight, it has a "    \
    "seccomp filter, or it is not dumpable"

struct counting_thread {
    uint32_t pid, tid; /* the pid is 0 until it has a block of its own */
    struct counting_space *space;
    struct arena_view view; /* that GS points into */
    struct block_place place;
    struct addresses sent; /* the count of each slot, as the recorder knows it */
    unsigned misses;       /* stops since it was last found spinning, though its doorbell rang */
    bool shares_memory;    /* with its parent */
    bool has_rung;
};

static volatile struct count_block *block_of(const struct counting_thread *thread)
{
    return arena_block(thread->space->arena, thread->place);
}

static uint64_t gs_of(const struct counting_thread *thread)
{
    return thread->view.address + block_base(thread->place);
}

static void stop_serving(volatile struct count_block *block)
{
    for (size_t i = 0; i < REQUEST_KINDS; i++)
        block->is_served[i] = false;
}

static void send_counts(const struct counting_threads *counting, struct counting_thread *thread)
{
    AUTO(vector_free) struct VECTOR(struct count_slot) calls = {0};
    const volatile struct count_block *block = block_of(thread);
    if (block->magic != COUNT_MAGIC)
        count_channel_send_inexact(counting->channel, "the program overwrote the counts");
    if (thread->space->arena->control->has_missed)
        count_channel_send_inexact(counting->channel, "the program changed the GS register");
    for (size_t i = 0, used = arena_slots_used(thread->space->arena, thread->place); i < used;
         i++) {
        if (i == thread->sent.count)
            vector_push(&thread->sent, 0);
        uint64_t count = block->slots[i].count;
        if (count <= thread->sent.items[i])
            continue;
        vector_push(&calls, (struct count_slot){0, block->slots[i].function, block->slots[i].caller,
                                                count - thread->sent.items[i]});
        thread->sent.items[i] = count;
    }
    if (calls.count)
        count_channel_send(counting->channel, thread->pid, thread->tid,
                           &(struct count_message){MESSAGE_CALLS, .call_count = calls.count},
                           calls.items);
}

void counting_send(struct counting_threads *counting, uint32_t pid)
{
    map_for_each (entry, &counting->threads)
        if (((struct counting_thread *)entry->pointer)->pid == pid)
            send_counts(counting, entry->pointer);
}

static struct counting_thread *add(struct counting_threads *counting, struct counting_thread thread)
{
    return map_insert(&counting->threads, thread.tid)->pointer = xmemdup(&thread, sizeof thread);
}

static void drop(struct counting_threads *counting, struct counting_thread *thread)
{
    uintptr_t arena = (uintptr_t)thread->space->arena;
    if (space_release(thread->space))
        map_remove(&counting->arenas, arena);
    map_remove(&counting->threads, thread->tid);
    vector_free(&thread->sent);
    free(thread);
}

/* Setting GS is the one step that the thread sees, and the block is ready by then. */
static bool move(struct counting_thread *thread, struct remote *remote, unsigned size_class)
{
    struct arena *arena = thread->space->arena;
    struct block_place place = arena_next(arena, size_class), old = thread->place;
    if (!space_reach(thread->space, remote, block_end(place)) || !arena_take(arena, place))
        return false;
    if (thread->pid) {
        arena_copy(arena, old, place);
        stop_serving(block_of(thread));
        arena_give_back(arena, old);
    }
    thread->place = place;
    thread->view = thread->space->view;
    remote_set_gs(remote, gs_of(thread));
    return true;
}

const char *counting_begin_program(struct counting_threads *counting, struct remote *remote)
{
    if (counting->arenas.count == MOST_ARENAS)
        return "2,000 other programs are being counted";
    struct counting_space *space = space_open(remote);
    if (space) {
        map_insert(&counting->arenas, (uintptr_t)space->arena)->pointer = space->arena;
        struct counting_thread *thread =
            add(counting, (struct counting_thread){.tid = remote->tid, .space = space});
        if (move(thread, remote, 0)) {
            thread->pid = remote->tid;
            return NULL;
        }
        drop(counting, thread);
    }
    return "it cannot share memory with dwell";
}

void counting_reserve(struct counting_threads *counting, struct remote *remote, uint64_t size)
{
    struct counting_thread *thread = map_pointer(&counting->threads, remote->tid);
    space_reach(thread->space, remote, size);
    counting->busy_at = clock_now();
}

uint64_t counting_control(const struct counting_threads *counting, uint32_t tid)
{
    const struct counting_thread *thread = map_pointer(&counting->threads, tid);
    return thread->space->arena->address;
}

/* It keeps the arena open, should the parent end before the child's first stop. */
static struct counting_thread *inherit(struct counting_threads *counting,
                                       const struct counting_thread *parent, uint32_t tid,
                                       const struct remote *cloning)
{
    return add(counting,
               (struct counting_thread){.tid = tid,
                                        .space = space_hold(parent->space),
                                        .view = parent->view,
                                        .place = parent->place,
                                        .shares_memory = remote_clone_shares_memory(cloning)});
}

/* clone3 takes its flags from memory, which the parent may overwrite as soon as it goes on. */
void counting_expect_thread(struct counting_threads *counting, uint32_t parent_tid, uint32_t tid)
{
    const struct counting_thread *parent = map_pointer(&counting->threads, parent_tid);
    if (!parent || map_find(&counting->threads, tid))
        return;
    AUTO(remote_close) struct remote remote;
    remote_open(&remote, parent_tid);
    inherit(counting, parent, tid, &remote);
}

/* For a thread that stopped before its parent did, and so has its parent's GS. */
static struct counting_thread *inherit_early(struct counting_threads *counting, uint32_t pid,
                                             struct remote *child)
{
    long parent_pid = pid == child->tid ? procfs_status_number(pid, "PPid") : pid;
    const struct counting_thread *elsewhere = NULL;
    size_t matches = 0;
    map_for_each (entry, &counting->threads) {
        const struct counting_thread *parent = entry->pointer;
        if (!parent->pid || gs_of(parent) != remote_gs(child))
            continue;
        if (parent->pid == parent_pid)
            return inherit(counting, parent, child->tid, child);
        elsewhere = parent;
        matches++;
    }
    /* CLONE_PARENT makes a sibling. */
    return matches == 1 ? inherit(counting, elsewhere, child->tid, child) : NULL;
}

/* A thread is spared some asking if another has left a block. */
static unsigned class_to_start(const struct counting_space *space)
{
    unsigned size_class = LARGEST_CLASS_TO_START;
    for (; size_class > 0; size_class--) {
        struct block_place place = arena_next(space->arena, size_class);
        if (place.offset < space->arena->used && block_end(place) <= space->view.size)
            break;
    }
    return size_class;
}

bool counting_begin_thread(struct counting_threads *counting, uint32_t pid, uint32_t tid)
{
    AUTO(remote_close) struct remote remote;
    if (!remote_open(&remote, tid) || !remote_gs(&remote))
        return false;
    struct counting_thread *thread = map_pointer(&counting->threads, tid);
    if (!thread)
        thread = inherit_early(counting, pid, &remote);
    if (!thread || gs_of(thread) != remote_gs(&remote))
        return false;
    unsigned size_class = class_to_start(thread->space);
    if (pid == tid && !thread->shares_memory) {
        struct counting_space *parents = thread->space;
        thread->space = space_fork(parents, thread->view);
        space_release(parents);
        /* If a signal handler forked, a trampoline below it may hold an offset. */
        size_class = thread->place.size_class;
    }
    if (move(thread, &remote, size_class))
        thread->pid = pid;
    else if (!remote_is_dying(&remote))
        count_channel_send_inexact(counting->channel, NO_ROOM);
    counting->busy_at = clock_now();
    return true;
}

static void end(struct counting_threads *counting, struct counting_thread *thread, bool has_exited)
{
    if (thread->pid) {
        stop_serving(block_of(thread));
        send_counts(counting, thread);
        if (has_exited)
            arena_give_back(thread->space->arena, thread->place);
        else
            count_channel_warn(counting->channel,
                               "A process went on untraced. Its later calls are not counted.");
    }
    drop(counting, thread);
}

void counting_end_thread(struct counting_threads *counting, uint32_t tid, bool is_let_go)
{
    struct counting_thread *thread = map_pointer(&counting->threads, tid);
    if (thread)
        end(counting, thread, !is_let_go);
}

void counting_end_process(struct counting_threads *counting, uint32_t pid)
{
    AUTO(vector_free) struct ids tids = {0};
    map_for_each (entry, &counting->threads) {
        const struct counting_thread *thread = entry->pointer;
        if (thread->pid == pid || thread->tid == pid)
            vector_push(&tids, thread->tid);
    }
    vector_for_each (tid, &tids)
        end(counting, map_pointer(&counting->threads, *tid), true);
}

void counting_close(struct counting_threads *counting)
{
    for (struct map_entry *entry; (entry = map_next(&counting->threads, NULL));)
        drop(counting, entry->pointer);
    map_free(&counting->threads);
    map_free(&counting->arenas);
}

static bool take_ring(volatile uint8_t *doorbell)
{
    bool has_rung = *doorbell;
    if (has_rung)
        *doorbell = false;
    return has_rung;
}

uint64_t counting_poll(struct counting_threads *counting, struct ids *waiting)
{
    bool has_rung = false;
    map_for_each (entry, &counting->arenas)
        has_rung |= take_ring(&((struct arena *)entry->pointer)->control->doorbell);
    if (has_rung)
        map_for_each (entry, &counting->threads) {
            struct counting_thread *thread = entry->pointer;
            volatile struct count_block *block = block_of(thread);
            if (!thread->pid || !take_ring(&block->doorbell) ||
                !(block->is_asked[REQUEST_ROOM] || block->is_asked[REQUEST_LIBRARIES]))
                continue;
            thread->has_rung = true;
            vector_push(waiting, thread->tid);
        }
    uint64_t quiet = clock_now() - counting->busy_at;
    return GREATER(SHORTEST_POLL_NS, LESSER(quiet / 8, LONGEST_POLL_NS));
}

static void give_room(const struct counting_threads *counting, struct counting_thread *thread,
                      struct remote *remote)
{
    unsigned size_class = thread->place.size_class + 1;
    if (size_class < BLOCK_CLASSES && move(thread, remote, size_class))
        return;
    block_of(thread)->is_served[REQUEST_ROOM] = false;
    if (!remote_is_dying(remote))
        count_channel_send_inexact(
            counting->channel,
            size_class < BLOCK_CLASSES
                ? NO_ROOM
                : "a thread had more than 2 million pairs of call site and callee");
}

bool counting_serve(struct counting_threads *counting, uint32_t tid)
{
    struct counting_thread *thread = map_pointer(&counting->threads, tid);
    if (!thread || !thread->has_rung)
        return false;
    thread->has_rung = false;
    AUTO(remote_close) struct remote remote;
    if (!remote_open(&remote, tid) || remote.is_in_group_stop)
        return false;
    if (!remote_is_spinning(&remote, thread->space->arena->address)) {
        /* A signal handler may be running. If not, the one that asks is out of the tracer's reach.
         */
        if (++thread->misses == MOST_MISSES) {
            stop_serving(block_of(thread));
            count_channel_send_inexact(counting->channel, "two threads counted in the same memory");
        }
        return false;
    }
    thread->misses = 0;
    counting->busy_at = clock_now();
    if (block_of(thread)->is_asked[REQUEST_ROOM] && block_of(thread)->is_served[REQUEST_ROOM])
        give_room(counting, thread, &remote);
    volatile struct count_block *block = block_of(thread);
    bool is_about_libraries = block->is_asked[REQUEST_LIBRARIES];
    block->is_asked[REQUEST_ROOM] = block->is_asked[REQUEST_LIBRARIES] = block->doorbell = false;
    return is_about_libraries;
}
