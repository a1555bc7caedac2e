#include "collect/python/reader.h"

#include "collect/python/remote.h"
#include "collect/python/walk/walk.h"
#include "process/procfs.h"

enum {
    THREAD_SLOTS = 61, /* tids may collide in these, which costs only time */
    FIRST_ROOM = 16 << 10,
    MOST_INTERPRETERS = 1024,
    STEADY_STOPS = 32,
};

/* What makes the next reading of a thread quicker.
 *
 * The code objects are most of a reading's cost. So each stop's frames are walked twice, with a
 * copy of the code from the sample before and with a new one. When the two walks have long agreed,
 * only the frames are copied during the stop, and the rest is done after it. */
struct python_slot {
    struct python_walk blank; /* as each walk starts */
    const struct memory_copy *stack;
    struct remote_memory state, copies[2];
    struct remote_memory *code; /* the one of those copies that is being read */
    uint64_t thread;            /* the PyThreadState that its frames were found in, or 0 */
    unsigned agreements;        /* in a row */
    bool is_put_off;
};

struct python_reader {
    struct script_reader reader;
    struct interpreters *interpreters;
    struct python_slot stopped[THREAD_SLOTS];
    struct buffer second_walk;
    pthread_mutex_t blocked_lock;
    struct python_slot blocked[THREAD_SLOTS];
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

static bool read_memory(void *context, enum python_memory memory, uint64_t address, void *bytes,
                        size_t size)
{
    struct python_slot *slot = context;
    uint64_t offset = address - slot->stack->address;
    if (offset >= slot->stack->size || size > slot->stack->size - offset)
        return remote_memory_read(memory == PYTHON_CODE ? slot->code : &slot->state, address, bytes,
                                  size);
    memcpy(bytes, slot->stack->bytes + offset, size);
    return true;
}

static bool knows_code(void *context, uint64_t address)
{
    return remote_memory_has(((struct python_slot *)context)->code, address);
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

static void prepare_slot(struct python_slot *slot, const struct watch *watch,
                         const struct python_interpreter *interpreter,
                         const struct memory_copy stacks[2])
{
    bool is_new = slot->state.tid != watch->tid || slot->blank.runtime != interpreter->runtime;
    if (is_new) {
        slot->thread = slot->agreements = 0;
        slot->blank = (struct python_walk){interpreter->layout, interpreter->runtime, read_memory,
                                           .context = slot};
        if (!interpreter->layout->thread.cframe)
            slot->blank.native_id = procfs_innermost_id(watch->tid);
        for (size_t i = 0; i < LENGTH(slot->copies); i++) {
            remote_memory_begin(slot->code = &slot->copies[i], watch->tid);
            remote_memory_copy(slot->code);
        }
    }
    slot->blank.layout = interpreter->layout;
    slot->stack = stacks;
    for (size_t i = 0; i < LENGTH(slot->blank.stacks); i++) {
        slot->blank.stacks[i].start = stacks[i].address;
        slot->blank.stacks[i].end = stacks[i].address + stacks[i].size;
    }
    remote_memory_begin(&slot->state, watch->tid);
    if (is_new || !watch->has_early_copy)
        remote_memory_copy(&slot->state);
}

static void copy_early(struct script_reader *reader, const struct watch *watch)
{
    struct python_slot *slot =
        &((struct python_reader *)reader)->stopped[watch->tid % THREAD_SLOTS];
    if (slot->state.tid == watch->tid)
        remote_memory_copy(&slot->state);
}

static struct python_walk walk_once(struct python_slot *slot)
{
    struct python_walk walk = slot->blank;
    bool has_one_interpreter = !python_next_interpreter(&walk, python_next_interpreter(&walk, 0));
    if (!slot->thread || !has_one_interpreter || !python_walk_thread(&walk, slot->thread)) {
        walk = slot->blank;
        slot->thread = python_walk_all(&walk);
    }
    return walk;
}

static enum script_reading walk_slot(struct python_slot *slot, struct buffer *frames)
{
    struct python_walk walk = {.is_full = true};
    frames->size = 0;
    for (size_t room = GREATER(frames->capacity, FIRST_ROOM); walk.is_full; room *= 4) {
        slot->blank.snapshot = buffer_reserve(frames, room);
        slot->blank.room = room;
        walk = walk_once(slot);
    }
    frames->size = walk.failed ? 0 : walk.size;
    return walk.failed ? SCRIPT_CHANGING : walk.size ? SCRIPT_READ : SCRIPT_ABSENT;
}

static bool copy_frames(struct python_slot *slot, struct buffer *scratch)
{
    slot->blank.knows_code = knows_code;
    bool has_all = walk_slot(slot, scratch) == SCRIPT_READ;
    slot->blank.knows_code = NULL;
    return has_all;
}

static void turn_to_other_code(struct python_slot *slot)
{
    slot->code = &slot->copies[slot->code == &slot->copies[0]];
}

static enum script_reading walk_new_code(struct python_slot *slot, struct buffer *frames)
{
    turn_to_other_code(slot);
    remote_memory_begin(slot->code, slot->state.tid);
    remote_memory_copy(slot->code);
    return walk_slot(slot, frames);
}

static enum script_reading read_frames(struct script_reader *reader, const struct watch *watch,
                                       bool is_stopped, const struct memory_copy stacks[2],
                                       struct buffer *frames)
{
    struct python_reader *python = (struct python_reader *)reader;
    struct python_interpreter interpreter;
    struct python_slot *slot =
        &(is_stopped ? python->stopped : python->blocked)[watch->tid % THREAD_SLOTS];
    if (!find_interpreter(reader, watch->pid, &interpreter) ||
        !may_run_interpreter(stacks, interpreter.code)) {
        if (is_stopped && slot->state.tid == watch->tid) /* so that nothing is copied early */
            slot->state.blocks.count = 0;
        return SCRIPT_ABSENT;
    }
    if (!is_stopped)
        pthread_mutex_lock(&python->blocked_lock);
    prepare_slot(slot, watch, &interpreter, stacks);
    slot->is_put_off = slot->agreements >= STEADY_STOPS && copy_frames(slot, frames);
    enum script_reading reading = slot->is_put_off ? SCRIPT_READ : walk_new_code(slot, frames);
    if (!is_stopped)
        pthread_mutex_unlock(&python->blocked_lock);
    return reading;
}

static bool finish_stop(struct script_reader *reader, const struct watch *watch,
                        const struct memory_copy stacks[2], struct buffer *frames)
{
    struct python_reader *python = (struct python_reader *)reader;
    struct python_slot *slot = &python->stopped[watch->tid % THREAD_SLOTS];
    struct buffer *by_old_code = &python->second_walk;
    slot->stack = stacks;
    if (slot->is_put_off) {
        walk_slot(slot, by_old_code);
        walk_new_code(slot, frames);
    } else {
        turn_to_other_code(slot);
        walk_slot(slot, by_old_code);
        turn_to_other_code(slot);
    }
    bool agree =
        by_old_code->size == frames->size && !memcmp(by_old_code->data, frames->data, frames->size);
    /* Where neither made sense, the next stop is left to find out whether that lasts. */
    slot->agreements = !agree         ? 0
                       : frames->size ? LESSER(slot->agreements + 1, STEADY_STOPS)
                                      : slot->agreements - 1;
    return frames->size && (agree || !slot->is_put_off);
}

static bool read_directly(void *watch, enum python_memory memory __attribute__((unused)),
                          uint64_t address, void *bytes, size_t size)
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
    python->reader =
        (struct script_reader){has_interpreter, copy_early, read_frames, finish_stop, find_lock};
    python->interpreters = interpreters;
    return &python->reader;
}

static void free_slot(struct python_slot *slot)
{
    remote_memory_free(&slot->state);
    for (size_t i = 0; i < LENGTH(slot->copies); i++)
        remote_memory_free(&slot->copies[i]);
}

void python_reader_free(struct script_reader *reader)
{
    struct python_reader *python = (struct python_reader *)reader;
    for (size_t i = 0; i < THREAD_SLOTS; i++) {
        free_slot(&python->stopped[i]);
        free_slot(&python->blocked[i]);
    }
    buffer_free(&python->second_walk);
    free(python);
}
