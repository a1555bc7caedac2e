#include "process/stacks.h"

#include "process/live_files.h"
#include "unwind/chain.h"

/* One frame of the stack that was interned last, of which the next tends to share the most. */
struct step {
    struct unwind_frame frame;
    stack_id stack;
};

struct stacks {
    struct store *store;
    struct modules *modules;
    struct VECTOR(struct map) locations; /* for each module row */
    struct relocator relocator;
    struct unwind_result walk;
    struct VECTOR(struct step) last; /* from the root */
    stack_id last_root;
    location_id truncated, inferred, kernel, unknown;
};

struct subject {
    const struct address_space *space;
    const struct thread_state *state;
    const struct stack_reader *reader;
    struct relocator relocator;
};

static struct map_entry *location_entry(struct stacks *stacks, module_id module, uint64_t address,
                                        bool is_call)
{
    while (stacks->locations.count <= module)
        vector_push(&stacks->locations, (struct map){0});
    return map_insert(&stacks->locations.items[module], address << 1 | is_call);
}

struct stacks *stacks_new(struct store *store, struct modules *modules)
{
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->store = store;
    stacks->modules = modules;
    for (location_id id = 1; id < location_end(store); id++) {
        const struct location *location = location_at(store, id);
        if (location->module && location->address)
            location_entry(stacks, location->module, location->address, location->is_call)->value =
                id;
    }
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    if (!stacks)
        return;
    vector_for_each (map, &stacks->locations)
        map_free(map);
    vector_free(&stacks->locations);
    vector_free(&stacks->last);
    unwind_result_free(&stacks->walk);
    free(stacks);
}

void stacks_forget(struct stacks *stacks)
{
    stacks->last.count = 0;
}

void stacks_set_relocator(struct stacks *stacks, struct relocator relocator)
{
    stacks->relocator = relocator;
}

static location_id marker(struct stacks *stacks, location_id *known, const char *name)
{
    if (!*known)
        *known = location_of_marker(stacks->store, name);
    return *known;
}

location_id stacks_module_location(struct stacks *stacks, module_id module, uint64_t address,
                                   bool is_call)
{
    if (!module)
        return marker(stacks, &stacks->unknown, MARKER_UNKNOWN);
    struct map_entry *entry = location_entry(stacks, module, address, is_call);
    if (!entry->value)
        entry->value = location_add(
            stacks->store,
            &(struct location){.address = address, .module = module, .is_call = is_call});
    return (location_id)entry->value;
}

/* No real call has its last byte at the start of a function. */
location_id stacks_function_location(struct stacks *stacks, module_id module, uint64_t start)
{
    return stacks_module_location(stacks, module, start, true);
}

static struct unwind_frame frame_at(const struct address_space *space, uint64_t address,
                                    bool is_call)
{
    const struct mapping *mapping = address_space_code(space, address - is_call);
    if (!mapping)
        return (struct unwind_frame){0};
    return (struct unwind_frame){address - is_call - mapping->bias, mapping->module->row, is_call};
}

location_id stacks_location(struct stacks *stacks, const struct address_space *space,
                            uint64_t address, bool is_call)
{
    struct unwind_frame frame = frame_at(space, address, is_call);
    return stacks_module_location(stacks, frame.tag, frame.address, frame.is_return);
}

static bool find_code(void *context, uint64_t address, struct code_region *region)
{
    const struct address_space *space = ((const struct subject *)context)->space;
    const struct mapping *mapping = address_space_code(space, address);
    if (!mapping)
        return false;
    struct loaded_module *module = mapping->module;
    bool readable = module->kind == MODULE_ANONYMOUS && space->pid;
    *region = (struct code_region){mapping->range, mapping->bias, module->rules,
                                   readable ? &module->generated : NULL, module->row};
    return true;
}

static size_t read_code(void *context, uint64_t address, void *bytes, size_t size)
{
    return process_read(((const struct subject *)context)->space->pid, address, bytes, size);
}

static bool read_elsewhere(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct subject *subject = context;
    const struct memory_copy *second = &subject->state->stacks[1];
    uint64_t offset = address - second->address;
    if (offset < second->size && second->size - offset >= size) {
        memcpy(bytes, second->bytes + offset, size);
        return true;
    }
    return subject->reader && subject->reader->read(subject->reader->context, address, bytes, size);
}

static void undo_relocation(void *context, struct registers *registers)
{
    const struct subject *subject = context;
    subject->relocator.undo(subject->relocator.context, subject->space->pid, registers);
}

static void walk_registers(struct subject *subject, struct unwind_result *walk)
{
    const struct memory_copy *copy = &subject->state->stacks[0];
    struct unwind_target target = {
        .memory = {copy->address, copy->size, copy->bytes, read_elsewhere, subject},
        .code_reader = {read_code, subject},
        .go = subject->state->go,
        .find_code = find_code,
        .undo_relocation = subject->relocator.undo ? undo_relocation : NULL,
        .context = subject};
    unwind_walk(&target, &subject->state->registers, walk);
}

static void take_chain(const struct subject *subject, struct unwind_result *walk)
{
    const struct thread_state *state = subject->state;
    walk->frames.count = 0;
    for (uint32_t i = 0; i < state->user_depth; i++)
        vector_push(&walk->frames, frame_at(subject->space, state->user_chain[i], i > 0));
    walk->certain = walk->frames.count;
    walk->end = UNWIND_WHOLE;
}

static bool same_frame(const struct unwind_frame *a, const struct unwind_frame *b)
{
    return a->address == b->address && a->tag == b->tag && a->is_return == b->is_return;
}

/* Pushes the walk's frames below `end` and down to `first`. */
static stack_id push_frames(struct stacks *stacks, stack_id stack, size_t end, size_t first)
{
    const struct unwind_frame *frames = stacks->walk.frames.items;
    size_t shared = 0;
    while (stack == stacks->last_root && shared < LESSER(stacks->last.count, end - first) &&
           same_frame(&stacks->last.items[shared].frame, &frames[end - 1 - shared]))
        shared++;
    stacks->last_root = stack;
    stacks->last.count = shared;
    if (shared)
        stack = stacks->last.items[shared - 1].stack;
    stack_id first_new = stack_end(stacks->store);
    for (size_t i = end - shared; i > first; i--) {
        const struct unwind_frame *frame = &frames[i - 1];
        struct stack row = {
            stack, stacks_module_location(stacks, frame->tag, frame->address, frame->is_return)};
        /* A new stack has no callees yet, so there is nothing to look up. */
        stack =
            stack >= first_new ? stack_add(stacks->store, &row) : stack_intern(stacks->store, &row);
        vector_push(&stacks->last, (struct step){*frame, stack});
    }
    return stack;
}

static stack_id truncated_root(struct stacks *stacks)
{
    return stack_push(stacks->store, 0, marker(stacks, &stacks->truncated, MARKER_TRUNCATED));
}

static stack_id push_walk(struct stacks *stacks)
{
    const struct unwind_result *walk = &stacks->walk;
    stack_id stack = walk->end == UNWIND_WHOLE ? 0 : truncated_root(stacks);
    if (walk->certain < walk->frames.count) {
        stack = push_frames(stacks, stack, walk->frames.count, walk->certain);
        stack =
            stack_push(stacks->store, stack, marker(stacks, &stacks->inferred, MARKER_INFERRED));
    }
    return push_frames(stacks, stack, walk->certain, 0);
}

static stack_id push_kernel(struct stacks *stacks, stack_id stack, const struct thread_state *state)
{
    const struct loaded_module *kernel = modules_kernel(stacks->modules);
    if (!kernel)
        return stack_push(stacks->store, stack, marker(stacks, &stacks->kernel, MARKER_KERNEL));
    for (uint32_t i = state->kernel_depth; i-- > 0;)
        stack = stack_push(
            stacks->store, stack,
            stacks_module_location(stacks, kernel->row, state->kernel_chain[i] - (i > 0), i > 0));
    return stack;
}

/* While the kernel loads a program, the registers are still those of the one that it replaces. */
static bool is_between_programs(const struct address_space *space, const struct thread_state *state)
{
    return state->kernel_depth && state->registers.known && !state->stacks[0].size &&
           !address_space_code(space, registers_pc(&state->registers));
}

struct stack_outcome stacks_intern(struct stacks *stacks, const struct address_space *space,
                                   const struct thread_state *state,
                                   const struct stack_reader *reader)
{
    struct subject subject = {space, state, reader, stacks->relocator};
    struct stack_outcome outcome = {0};
    if (state->user_depth || (state->registers.known && !is_between_programs(space, state))) {
        if (state->user_depth)
            take_chain(&subject, &stacks->walk);
        else
            walk_registers(&subject, &stacks->walk);
        outcome.stack = push_walk(stacks);
        outcome.truncated = stacks->walk.end != UNWIND_WHOLE;
        outcome.too_short = stacks->walk.end == UNWIND_OUT_OF_STACK;
    }
    if (state->kernel_depth)
        outcome.stack = push_kernel(stacks, outcome.stack, state);
    return outcome;
}

stack_id stacks_intern_recorded(struct stacks *stacks, const struct address_space *space,
                                const struct thread_state *state)
{
    struct subject subject = {.space = space, .state = state};
    stack_id stack = 0;
    if (is_between_programs(space, state))
        return push_kernel(stacks, 0, state);
    if (state->user_depth && !state->stacks[0].size) {
        struct unwind_target target = {.find_code = find_code, .context = &subject};
        unwind_check_chain(&target, state->user_chain, state->user_depth, &stacks->walk);
        stack = push_walk(stacks);
    } else if (state->registers.known) {
        walk_registers(&subject, &stacks->walk);
        stack = push_walk(stacks);
    } else if (space->mappings.count || state->kernel_depth < 2) {
        stack = truncated_root(stacks);
    }
    return state->kernel_depth ? push_kernel(stacks, stack, state) : stack;
}
