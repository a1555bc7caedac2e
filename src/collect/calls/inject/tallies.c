#include "collect/calls/inject/tallies.h"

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

struct tally {
    uint32_t pid, tid; /* the pid is 0 until it has a block of its own */
    struct counting_space *space;
    struct view view; /* that GS points into */
    struct block_place place;
    struct addresses told; /* the count of each slot, as the recorder knows it */
    unsigned misses;       /* stops since it was last found spinning, though its doorbell rang */
    bool shares_memory;    /* with its parent */
    bool has_rung;
};

static volatile struct tally_block *block_of(const struct tally *tally)
{
    return arena_block(tally->space->arena, tally->place);
}

static uint64_t gs_of(const struct tally *tally)
{
    return tally->view.address + block_base(tally->place);
}

static void stop_serving(volatile struct tally_block *block)
{
    for (size_t i = 0; i < REQUEST_KINDS; i++)
        block->is_served[i] = false;
}

static void tell(const struct tallies *tallies, struct tally *tally)
{
    AUTO(vector_free) struct VECTOR(struct tally_slot) calls = {0};
    const volatile struct tally_block *block = block_of(tally);
    if (block->magic != TALLY_MAGIC)
        news_send_inexact(tallies->desk, "the program overwrote the counts");
    for (size_t i = 0, used = arena_slots_used(tally->space->arena, tally->place); i < used; i++) {
        if (i == tally->told.count)
            vector_push(&tally->told, 0);
        uint64_t count = block->slots[i].count;
        if (count <= tally->told.items[i])
            continue;
        vector_push(&calls, (struct tally_slot){0, block->slots[i].function, block->slots[i].caller,
                                                count - tally->told.items[i]});
        tally->told.items[i] = count;
    }
    if (calls.count)
        news_send(tallies->desk, tally->pid, tally->tid,
                  &(struct news){NEWS_CALLS, .call_count = calls.count}, calls.items);
}

void tallies_tell(struct tallies *tallies, uint32_t pid)
{
    map_for_each (entry, &tallies->threads)
        if (((struct tally *)entry->pointer)->pid == pid)
            tell(tallies, entry->pointer);
}

static struct tally *add(struct tallies *tallies, struct tally tally)
{
    return map_insert(&tallies->threads, tally.tid)->pointer = xmemdup(&tally, sizeof tally);
}

static void drop(struct tallies *tallies, struct tally *tally)
{
    uintptr_t arena = (uintptr_t)tally->space->arena;
    if (space_release(tally->space))
        map_remove(&tallies->arenas, arena);
    map_remove(&tallies->threads, tally->tid);
    vector_free(&tally->told);
    free(tally);
}

/* Setting GS is the one step that the thread sees, and the block is ready by then. */
static bool move(struct tally *tally, struct remote *remote, unsigned size_class)
{
    struct arena *arena = tally->space->arena;
    struct block_place place = arena_next(arena, size_class), old = tally->place;
    if (!space_reach(tally->space, remote, block_end(place)) || !arena_take(arena, place))
        return false;
    if (tally->pid) {
        arena_copy(arena, old, place);
        stop_serving(block_of(tally));
        arena_give_back(arena, old);
    }
    tally->place = place;
    tally->view = tally->space->view;
    remote_set_gs(remote, gs_of(tally));
    return true;
}

const char *tallies_begin_program(struct tallies *tallies, struct remote *remote)
{
    if (tallies->arenas.count == MOST_ARENAS)
        return "2,000 other programs are being counted";
    struct counting_space *space = space_open(remote);
    if (space) {
        map_insert(&tallies->arenas, (uintptr_t)space->arena)->pointer = space->arena;
        struct tally *tally = add(tallies, (struct tally){.tid = remote->tid, .space = space});
        if (move(tally, remote, 0)) {
            tally->pid = remote->tid;
            return NULL;
        }
        drop(tallies, tally);
    }
    return "it cannot share memory with dwell";
}

void tallies_reserve(struct tallies *tallies, struct remote *remote, uint64_t size)
{
    struct tally *tally = map_pointer(&tallies->threads, remote->tid);
    space_reach(tally->space, remote, size);
    tallies->busy_at = clock_now();
}

/* It keeps the arena open, should the parent end before the child's first stop. */
static struct tally *inherit(struct tallies *tallies, const struct tally *parent, uint32_t tid,
                             const struct remote *cloning)
{
    return add(tallies, (struct tally){.tid = tid,
                                       .space = space_hold(parent->space),
                                       .view = parent->view,
                                       .place = parent->place,
                                       .shares_memory = remote_clone_shares_memory(cloning)});
}

/* clone3 takes its flags from memory, which the parent may overwrite as soon as it goes on. */
void tallies_expect_thread(struct tallies *tallies, uint32_t parent_tid, uint32_t tid)
{
    const struct tally *parent = map_pointer(&tallies->threads, parent_tid);
    if (!parent || map_find(&tallies->threads, tid))
        return;
    AUTO(remote_close) struct remote remote;
    remote_open(&remote, parent_tid);
    inherit(tallies, parent, tid, &remote);
}

/* For a thread that stopped before its parent did, and so has its parent's GS. */
static struct tally *inherit_early(struct tallies *tallies, uint32_t pid, struct remote *child)
{
    long parent_pid = pid == child->tid ? procfs_status_number(pid, "PPid") : pid;
    const struct tally *elsewhere = NULL;
    size_t matches = 0;
    map_for_each (entry, &tallies->threads) {
        const struct tally *parent = entry->pointer;
        if (!parent->pid || gs_of(parent) != remote_gs(child))
            continue;
        if (parent->pid == parent_pid)
            return inherit(tallies, parent, child->tid, child);
        elsewhere = parent;
        matches++;
    }
    /* CLONE_PARENT makes a sibling. */
    return matches == 1 ? inherit(tallies, elsewhere, child->tid, child) : NULL;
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

bool tallies_begin_thread(struct tallies *tallies, uint32_t pid, uint32_t tid)
{
    AUTO(remote_close) struct remote remote;
    if (!remote_open(&remote, tid) || !remote_gs(&remote))
        return false;
    struct tally *tally = map_pointer(&tallies->threads, tid);
    if (!tally)
        tally = inherit_early(tallies, pid, &remote);
    if (!tally || gs_of(tally) != remote_gs(&remote))
        return false;
    unsigned size_class = class_to_start(tally->space);
    if (pid == tid && !tally->shares_memory) {
        struct counting_space *parents = tally->space;
        tally->space = space_fork(parents, tally->view);
        space_release(parents);
        /* If a signal handler forked, a trampoline below it may hold an offset. */
        size_class = tally->place.size_class;
    }
    if (move(tally, &remote, size_class))
        tally->pid = pid;
    else if (!remote_is_dying(&remote))
        news_send_inexact(tallies->desk, NO_ROOM);
    tallies->busy_at = clock_now();
    return true;
}

static void end(struct tallies *tallies, struct tally *tally, bool has_exited)
{
    if (tally->pid) {
        stop_serving(block_of(tally));
        tell(tallies, tally);
        if (has_exited)
            arena_give_back(tally->space->arena, tally->place);
        else
            news_warn(tallies->desk,
                      "A process went on untraced. Its later calls are not counted.");
    }
    drop(tallies, tally);
}

void tallies_end_thread(struct tallies *tallies, uint32_t tid, bool is_let_go)
{
    struct tally *tally = map_pointer(&tallies->threads, tid);
    if (tally)
        end(tallies, tally, !is_let_go);
}

void tallies_end_process(struct tallies *tallies, uint32_t pid)
{
    AUTO(vector_free) struct ids tids = {0};
    map_for_each (entry, &tallies->threads) {
        const struct tally *tally = entry->pointer;
        if (tally->pid == pid || tally->tid == pid)
            vector_push(&tids, tally->tid);
    }
    vector_for_each (tid, &tids)
        end(tallies, map_pointer(&tallies->threads, *tid), true);
}

void tallies_close(struct tallies *tallies)
{
    for (struct map_entry *entry; (entry = map_next(&tallies->threads, NULL));)
        drop(tallies, entry->pointer);
    map_free(&tallies->threads);
    map_free(&tallies->arenas);
}

static bool take_ring(volatile uint8_t *doorbell)
{
    bool has_rung = *doorbell;
    if (has_rung)
        *doorbell = false;
    return has_rung;
}

uint64_t tallies_poll(struct tallies *tallies, struct ids *waiting)
{
    bool has_rung = false;
    map_for_each (entry, &tallies->arenas)
        has_rung |= take_ring(&((struct arena *)entry->pointer)->control->doorbell);
    if (has_rung)
        map_for_each (entry, &tallies->threads) {
            struct tally *tally = entry->pointer;
            volatile struct tally_block *block = block_of(tally);
            if (!tally->pid || !take_ring(&block->doorbell) ||
                !(block->is_asked[REQUEST_ROOM] || block->is_asked[REQUEST_LIBRARIES]))
                continue;
            tally->has_rung = true;
            vector_push(waiting, tally->tid);
        }
    uint64_t quiet = clock_now() - tallies->busy_at;
    return GREATER(SHORTEST_POLL_NS, LESSER(quiet / 8, LONGEST_POLL_NS));
}

static void give_room(const struct tallies *tallies, struct tally *tally, struct remote *remote)
{
    unsigned size_class = tally->place.size_class + 1;
    if (size_class < BLOCK_CLASSES && move(tally, remote, size_class))
        return;
    block_of(tally)->is_served[REQUEST_ROOM] = false;
    if (!remote_is_dying(remote))
        news_send_inexact(tallies->desk,
                          size_class < BLOCK_CLASSES
                              ? NO_ROOM
                              : "a thread had more than 2 million pairs of call site and callee");
}

bool tallies_attend(struct tallies *tallies, uint32_t tid)
{
    struct tally *tally = map_pointer(&tallies->threads, tid);
    if (!tally || !tally->has_rung)
        return false;
    tally->has_rung = false;
    AUTO(remote_close) struct remote remote;
    if (!remote_open(&remote, tid) || remote.is_in_group_stop)
        return false;
    if (!remote_is_spinning(&remote, tally->space->arena->address)) {
        /* A signal handler may be running. If not, the one that asks is out of the tracer's reach.
         */
        if (++tally->misses == MOST_MISSES) {
            stop_serving(block_of(tally));
            news_send_inexact(tallies->desk, "two threads counted in the same memory");
        }
        return false;
    }
    tally->misses = 0;
    tallies->busy_at = clock_now();
    if (block_of(tally)->is_asked[REQUEST_ROOM] && block_of(tally)->is_served[REQUEST_ROOM])
        give_room(tallies, tally, &remote);
    volatile struct tally_block *block = block_of(tally);
    bool is_about_libraries = block->is_asked[REQUEST_LIBRARIES];
    block->is_asked[REQUEST_ROOM] = block->is_asked[REQUEST_LIBRARIES] = block->doorbell = false;
    return is_about_libraries;
}
