#include "source/threads/stack_copy.h"

#include "arch/signal_frame.h"
#include "process/procfs.h"
#include "source/threads/go_thread.h"

#include <string.h>

enum {
    /* All that is copied of memory that does not look like a stack, such as a heap that holds a
     * coroutine's. */
    FIRST_PART = 64 << 10,
    LARGEST_COPY = 64 << 20,
    REHEARSED_PART = 16 << 10,
    FIRST_FRAME = 128,
    VDSO_FRAME_WORDS = 64,
};

/* A stack is the first thread's, or has a guard below it. */
static void find_mapping(struct watch *watch, uint64_t sp)
{
    AUTO_FREE char *text = procfs_read_maps(watch->pid, watch->tid);
    struct maps_line below = {0}, mapping;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); below = mapping) {
        if (!procfs_parse_maps_line(line, &mapping) || sp >= mapping.map.end)
            continue;
        struct address_range range = {mapping.map.start, mapping.map.end};
        if (strcmp(mapping.map.path, "[stack]") == 0) {
            range.start = LESSER(range.start, GREATER(below.map.end, range.end - LARGEST_COPY));
            watch->stack = range;
        } else if (below.map.end == range.start && !below.readable) {
            watch->stack = range;
        } else {
            watch->no_stack = range;
        }
        return;
    }
}

static size_t append(struct buffer *bytes, const struct watch *watch, uint64_t address, size_t size)
{
    if (address < watch->stack_top)
        size = LESSER(size, watch->stack_top - address);
    size_t got = watch_read_memory(watch, address, buffer_reserve(bytes, size), size);
    bytes->size += got;
    return got;
}

static size_t append_stack(struct buffer *bytes, struct watch *watch, uint64_t sp)
{
    if (range_holds(watch->stack, sp))
        return append(bytes, watch, sp, LESSER(watch->stack.end - sp, LARGEST_COPY));

    /* Most stacks end at a hole within the first part, and their mapping need not be looked up. */
    if (!range_holds(watch->no_stack, sp)) {
        size_t got = append(bytes, watch, sp, FIRST_PART);
        if (got < FIRST_PART)
            return got;
        bytes->size -= got;
        find_mapping(watch, sp);
    }
    bool is_stack = range_holds(watch->stack, sp);
    uint64_t end = is_stack ? watch->stack.end : watch->no_stack.end;
    bool whole =
        is_stack || (watch->wants_depth && !watch->is_go && range_holds(watch->no_stack, sp));
    return append(bytes, watch, sp, whole ? LESSER(end - sp, LARGEST_COPY) : FIRST_PART);
}

static void take_go_part(struct stack_copy *copy, size_t part, struct watch *watch,
                         const struct go_thread *thread, uint64_t sp)
{
    bool is_goroutine = range_holds(thread->goroutine_stack, sp);
    struct address_range stack = is_goroutine ? thread->goroutine_stack : thread->system_stack;
    copy->parts[part].address = sp;
    copy->parts[part].size =
        !range_holds(stack, sp) ? 0
        : is_goroutine || thread->owns_system_stack
            ? append(&copy->bytes, watch, sp, LESSER(stack.end - sp, LARGEST_COPY))
            : append_stack(&copy->bytes, watch, sp);
}

/* The runtime notes no stack pointer for a call of the vdso. It is in a register, or the vdso has
 * saved that. */
static uint64_t lowest_goroutine_sp(const struct stack_copy *copy, const struct go_thread *thread)
{
    uint64_t words[REGISTER_COUNT + VDSO_FRAME_WORDS + 1] = {thread->saved.goroutine_sp};
    memcpy(words + 1, copy->registers.value, sizeof copy->registers.value);
    memcpy(words + 1 + REGISTER_COUNT, copy->bytes.data,
           LESSER(copy->bytes.size, VDSO_FRAME_WORDS * sizeof *words));
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < LENGTH(words); i++)
        if (range_holds(thread->goroutine_stack, words[i]))
            lowest = LESSER(lowest, words[i]);
    return lowest;
}

static void take_go_stacks(struct stack_copy *copy, struct watch *watch,
                           const struct go_thread *thread)
{
    uint64_t sp = registers_sp(&copy->registers);
    bool is_on_goroutine = range_holds(thread->goroutine_stack, sp);
    copy->go = thread->saved;
    copy->left_goroutine = thread->goroutine_stack.end && !is_on_goroutine;
    take_go_part(copy, 0, watch, thread, sp);
    take_go_part(copy, 1, watch, thread,
                 is_on_goroutine ? thread->saved.system_sp : lowest_goroutine_sp(copy, thread));
}

/* Above a program's first frame are pages of arguments, the environment and a random gap. */
static uint64_t find_stack_top(const struct watch *watch)
{
    struct procfs_stat stat;
    return watch->tid == watch->pid && procfs_read_stat(watch->pid, watch->tid, &stat) &&
                   stat.start_stack
               ? stat.start_stack + FIRST_FRAME
               : UINT64_MAX;
}

void stack_copy_rehearse(struct stack_copy *copy, struct watch *watch, uint64_t sp,
                         struct script_reader *scripts)
{
    if (scripts)
        scripts->copy_early(scripts, watch);
    if (!watch->stack_top)
        watch->stack_top = find_stack_top(watch);
    copy->bytes.size = 0;
    append(&copy->bytes, watch, sp, REHEARSED_PART);
}

void stack_copy_take(struct stack_copy *copy, struct watch *watch,
                     const struct registers *registers)
{
    uint64_t sp = registers_sp(registers);
    copy->registers = *registers;
    copy->bytes.size = copy->script.size = 0;
    copy->go = (struct go_context){0};
    copy->left_goroutine = false;
    struct go_thread thread;
    if (go_thread_read(watch, registers, &thread)) {
        take_go_stacks(copy, watch, &thread);
        return;
    }
    size_t size = append_stack(&copy->bytes, watch, sp);
    copy->parts[0].address = sp;
    copy->parts[0].size = size;

    uint64_t outer =
        signal_frame_outer_sp(registers->machine, sp, copy->bytes.data, LESSER(size, FIRST_PART));
    bool is_elsewhere = outer && outer - sp >= size;
    copy->parts[1].address = outer;
    copy->parts[1].size = is_elsewhere ? append_stack(&copy->bytes, watch, outer) : 0;
}

static void point_at_parts(const struct stack_copy *copy, const uint8_t *bytes,
                           struct memory_copy stacks[2])
{
    for (size_t i = 0; i < LENGTH(copy->parts) && copy->parts[i].size; i++) {
        stacks[i] = (struct memory_copy){copy->parts[i].address, copy->parts[i].size, bytes};
        bytes += copy->parts[i].size;
    }
}

enum script_reading stack_copy_add_script(struct stack_copy *copy, const struct watch *watch,
                                          struct script_reader *scripts, bool is_stopped)
{
    struct memory_copy stacks[2] = {0};
    point_at_parts(copy, copy->bytes.data, stacks);
    enum script_reading reading =
        scripts ? scripts->read(scripts, watch, is_stopped, stacks, &copy->script) : SCRIPT_ABSENT;
    if (reading == SCRIPT_READ && !is_stopped)
        buffer_append(&copy->bytes, copy->script.data, copy->script.size);
    return reading;
}

bool stack_copy_finish_stop(struct stack_copy *copy, const struct watch *watch,
                            struct script_reader *scripts)
{
    if (!copy->script.size)
        return true;
    struct memory_copy stacks[2] = {0};
    point_at_parts(copy, copy->bytes.data, stacks);
    bool is_read = scripts->finish_stop(scripts, watch, stacks, &copy->script);
    buffer_append(&copy->bytes, copy->script.data, copy->script.size);
    return is_read;
}

void stack_copy_free(struct stack_copy *copy)
{
    buffer_free(&copy->bytes);
    buffer_free(&copy->script);
}

void stack_copy_place(const struct stack_copy *copy, uint8_t *room, struct thread_state *state)
{
    if (copy->bytes.size)
        memcpy(room, copy->bytes.data, copy->bytes.size);
    state->registers = copy->registers;
    state->go = copy->go;
    point_at_parts(copy, room, state->stacks);
    state->script.bytes = room + copy->bytes.size - copy->script.size;
    state->script.size = copy->script.size;
}
