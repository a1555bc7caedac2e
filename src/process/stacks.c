#include "process/stacks.h"

#include "process/go_frames.h"

/* One frame of the stack that was interned last, of which the next tends to share the most. */
struct cached_frame {
    struct stack_frame frame;
    stack_id stack;
};

struct stacks {
    struct store *store;
    struct modules *modules;
    struct VECTOR(struct map) locations; /* for each module row */
    struct frame_providers providers;
    struct frame_list list;
    struct VECTOR(struct cached_frame) last; /* from the root */
    stack_id last_root;
    location_id truncated, inferred, kernel, unknown;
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
    stacks_add_provider(stacks, go_frame_provider(modules));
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
    vector_free(&stacks->providers);
    frame_list_free(&stacks->list);
    free(stacks);
}

void stacks_keep_rows(struct stacks *stacks, struct live_rows *live)
{
    stacks->last.count = 0;
    location_id markers[] = {stacks->truncated, stacks->inferred, stacks->kernel, stacks->unknown};
    for (size_t i = 0; i < LENGTH(markers); i++)
        live_rows_add(live, &location_schema, markers[i]);
}

static bool is_live_location(void *live, struct map_entry *entry)
{
    return live_rows_has(live, &location_schema, (location_id)entry->value);
}

void stacks_forget_rows(struct stacks *stacks, const struct live_rows *live)
{
    vector_for_each (map, &stacks->locations) {
        map_retain(map, is_live_location, (void *)live);
        if (!map->count)
            map_free(map);
    }
}

void stacks_add_provider(struct stacks *stacks, struct frame_provider provider)
{
    vector_push(&stacks->providers, provider);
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

static location_id frame_location(struct stacks *stacks, const struct stack_frame *frame)
{
    return frame->location
               ? frame->location
               : stacks_module_location(stacks, frame->module, frame->address, frame->is_return);
}

location_id stacks_location(struct stacks *stacks, const struct address_space *space,
                            uint64_t address, bool is_call)
{
    struct stack_frame frame = stack_frame_at(space, address, is_call);
    return frame_location(stacks, &frame);
}

static bool same_frame(const struct stack_frame *a, const struct stack_frame *b)
{
    return a->address == b->address && a->module == b->module && a->location == b->location &&
           a->is_return == b->is_return;
}

/* Pushes the list's frames below `end` and down to `first`. */
static stack_id push_frames(struct stacks *stacks, stack_id stack, size_t end, size_t first)
{
    const struct stack_frame *frames = stacks->list.frames.items;
    size_t shared = 0;
    while (stack == stacks->last_root && shared < LESSER(stacks->last.count, end - first) &&
           same_frame(&stacks->last.items[shared].frame, &frames[end - 1 - shared]))
        shared++;
    stacks->last_root = stack;
    stacks->last.count = shared;
    if (shared)
        stack = stacks->last.items[shared - 1].stack;
    row_id known = table_count(stacks->store, &stack_schema);
    for (size_t i = end - shared; i > first; i--) {
        const struct stack_frame *frame = &frames[i - 1];
        struct stack row = {stack, frame_location(stacks, frame)};
        /* A new stack has no callees yet, so there is nothing to look up. */
        stack = table_count(stacks->store, &stack_schema) > known
                    ? stack_add(stacks->store, &row)
                    : stack_intern(stacks->store, &row);
        vector_push(&stacks->last, (struct cached_frame){*frame, stack});
    }
    return stack;
}

static stack_id truncated_root(struct stacks *stacks)
{
    return stack_push(stacks->store, 0, marker(stacks, &stacks->truncated, MARKER_TRUNCATED));
}

static stack_id push_user(struct stacks *stacks, const struct sampled_thread *thread,
                          enum frames_origin origin)
{
    struct frame_list *list = &stacks->list;
    frame_list_fill(list, thread, origin);
    size_t certain = 0;
    while (certain < list->frames.count && !list->frames.items[certain].is_inferred)
        certain++;
    stack_id stack = list->end == UNWIND_WHOLE ? 0 : truncated_root(stacks);
    if (certain < list->frames.count) {
        stack = push_frames(stacks, stack, list->frames.count, certain);
        stack =
            stack_push(stacks->store, stack, marker(stacks, &stacks->inferred, MARKER_INFERRED));
    }
    return push_frames(stacks, stack, certain, 0);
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
    struct sampled_thread thread = {space, state, reader, &stacks->providers};
    struct stack_outcome outcome = {0};
    if (state->user_depth || (state->registers.known && !is_between_programs(space, state))) {
        outcome.stack = push_user(stacks, &thread,
                                  state->user_depth ? FRAMES_FROM_CHAIN : FRAMES_FROM_REGISTERS);
        outcome.truncated = stacks->list.end != UNWIND_WHOLE;
        outcome.too_short = stacks->list.end == UNWIND_OUT_OF_STACK || stacks->list.needs_stop;
    }
    if (state->kernel_depth)
        outcome.stack = push_kernel(stacks, outcome.stack, state);
    return outcome;
}

stack_id stacks_intern_recorded(struct stacks *stacks, const struct address_space *space,
                                const struct thread_state *state)
{
    struct sampled_thread thread = {space, state, NULL, &stacks->providers};
    stack_id stack = 0;
    if (is_between_programs(space, state))
        return push_kernel(stacks, 0, state);
    if (state->user_depth && !state->stacks[0].size) {
        stack = push_user(stacks, &thread, FRAMES_FROM_FRAME_POINTERS);
    } else if (state->registers.known) {
        stack = push_user(stacks, &thread, FRAMES_FROM_REGISTERS);
    } else if (space->mappings.count || state->kernel_depth < 2) {
        stack = truncated_root(stacks);
    }
    return state->kernel_depth ? push_kernel(stacks, stack, state) : stack;
}
