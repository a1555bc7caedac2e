#include "collect/python/reader.h"

#include "collect/python/remote.h"
#include "collect/python/walk/walk.h"
#include "process/procfs.h"

enum {
    THREAD_SLOTS = 61, /* tids may collide in these, which costs only time */
    FIRST_ROOM = 16 << 10,
    MOST_INTERPRETERS = 1024,
};

/* What makes the next reading of a thread quicker. */
struct python_slot {
    pthread_mutex_t lock;
    struct remote_memory memory;
    uint64_t thread; /* the PyThreadState that its frames were found in, or 0 */
    uint64_t native_id;
    const struct memory_copy *stacks;
};

struct python_reader {
    struct script_reader reader;
    struct interpreters *interpreters;
    struct python_slot slots[THREAD_SLOTS];
};

static bool find_interpreter(struct script_reader *reader, uint32_t pid,
                             struct python_interpreter *found)
{
    return interpreters_find(((struct python_reader *)reader)->interpreters, pid, found);
}

static bool has_interpreter(struct script_reader *reader, uint32_t pid)
{
    return find_interpreter(reader, pid, &(struct python_interpreter){0});
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    struct python_slot *slot = context;
    uint64_t offset = address - slot->stacks->address;
    if (offset >= slot->stacks->size || size > slot->stacks->size - offset)
        return remote_memory_read(&slot->memory, address, bytes, size);
    memcpy(bytes, slot->stacks->bytes + offset, size);
    return true;
}

/* Spares the threads of native libraries a search through all of Python's. */
static bool may_run_interpreter(const struct memory_copy stacks[2], struct address_range code)
{
    for (size_t i = 0; i < 2; i++)
        for (struct cursor words = cursor_over(stacks[i].bytes, stacks[i].size); !words.failed;)
            if (range_holds(code, cursor_u64(&words)))
                return true;
    return false;
}

static uint64_t id_in_own_namespace(uint32_t tid)
{
    AUTO_FREE char *ids = procfs_status_text(tid, "NSpid");
    const char *last = ids ? strrchr(ids, '\t') : NULL;
    return last ? strtoull(last, NULL, 10) : tid;
}

static struct python_walk walk_slot(struct python_slot *slot, const struct python_walk *blank)
{
    struct python_walk walk = *blank;
    bool has_one_interpreter = !python_next_interpreter(&walk, python_next_interpreter(&walk, 0));
    if (!slot->thread || !has_one_interpreter || !python_walk_thread(&walk, slot->thread)) {
        walk = *blank;
        slot->thread = python_walk_all(&walk);
    }
    return walk;
}

static enum script_reading read_frames(struct script_reader *reader, const struct watch *watch,
                                       const struct memory_copy stacks[2], struct buffer *frames)
{
    struct python_interpreter interpreter;
    if (!find_interpreter(reader, watch->pid, &interpreter) ||
        !may_run_interpreter(stacks, interpreter.code))
        return SCRIPT_ABSENT;
    struct python_slot *slot = &((struct python_reader *)reader)->slots[watch->tid % THREAD_SLOTS];
    pthread_mutex_lock(&slot->lock);
    if (slot->memory.tid != watch->tid)
        slot->thread = slot->native_id = 0;
    if (!slot->native_id && !interpreter.layout->thread.cframe)
        slot->native_id = id_in_own_namespace(watch->tid);
    slot->stacks = stacks;
    remote_memory_begin(&slot->memory, watch->tid);

    struct python_walk blank = {interpreter.layout, interpreter.runtime, read_memory, slot,
                                .native_id = slot->native_id};
    for (size_t i = 0; i < LENGTH(blank.stacks); i++) {
        blank.stacks[i].start = stacks[i].address;
        blank.stacks[i].end = stacks[i].address + stacks[i].size;
    }
    struct python_walk walk = {.is_full = true};
    for (blank.room = GREATER(frames->capacity, FIRST_ROOM); walk.is_full; blank.room *= 4) {
        blank.snapshot = buffer_reserve(frames, blank.room);
        walk = walk_slot(slot, &blank);
    }
    pthread_mutex_unlock(&slot->lock);
    frames->size = walk.failed ? 0 : walk.size;
    return walk.failed ? SCRIPT_CHANGING : walk.size ? SCRIPT_READ : SCRIPT_ABSENT;
}

static bool read_directly(void *watch, uint64_t address, void *bytes, size_t size)
{
    return watch_read_memory(watch, address, bytes, size) == size;
}

/* A thread waits for the GIL on either of two conditions and their mutexes. */
static bool find_lock(struct script_reader *reader, const struct watch *watch, uint64_t futex,
                      struct named_lock *lock)
{
    struct python_interpreter found;
    if (!find_interpreter(reader, watch->pid, &found))
        return false;
    struct python_walk walk = {found.layout, found.runtime, read_directly,
                               .context = (void *)watch};
    uint64_t interpreter = 0;
    for (int i = 0;
         i < MOST_INTERPRETERS && (interpreter = python_next_interpreter(&walk, interpreter));
         i++) {
        uint64_t gil = python_gil_of(&walk, interpreter);
        if (!range_holds((struct address_range){gil + GIL_CONDITION, gil + GIL_END}, futex))
            continue;
        uint32_t id_offset = found.layout->thread.native_id;
        uint64_t holder = id_offset ? python_gil_holder(&walk, gil) : 0;
        *lock = (struct named_lock){GIL_NAME, gil,
                                    holder ? (uint32_t)python_word(&walk, holder + id_offset) : 0};
        return true;
    }
    return false;
}

struct script_reader *python_reader_new(struct interpreters *interpreters)
{
    struct python_reader *python = xcalloc(1, sizeof *python);
    python->reader = (struct script_reader){has_interpreter, read_frames, find_lock};
    python->interpreters = interpreters;
    return &python->reader;
}

void python_reader_free(struct script_reader *reader)
{
    struct python_reader *python = (struct python_reader *)reader;
    for (size_t i = 0; i < THREAD_SLOTS; i++)
        remote_memory_free(&python->slots[i].memory);
    free(python);
}
