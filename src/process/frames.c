#include "process/frames.h"

#include "process/live_files.h"
#include "unwind/chain.h"

static bool find_code(void *context, uint64_t address, struct code_region *region)
{
    const struct address_space *space = ((const struct sampled_thread *)context)->space;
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
    return process_read(((const struct sampled_thread *)context)->space->pid, address, bytes, size);
}

static bool read_elsewhere(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct sampled_thread *thread = context;
    const struct memory_copy *second = &thread->state->stacks[1];
    uint64_t offset = address - second->address;
    if (offset < second->size && second->size - offset >= size) {
        memcpy(bytes, second->bytes + offset, size);
        return true;
    }
    return thread->reader && thread->reader->read(thread->reader->context, address, bytes, size);
}

static void undo_relocation(void *context, struct registers *registers)
{
    const struct sampled_thread *thread = context;
    vector_for_each (provider, thread->providers)
        if (provider->undo_relocation)
            provider->undo_relocation(provider->context, thread->space->pid, registers);
}

static struct unwind_target target_of(const struct sampled_thread *thread)
{
    const struct memory_copy *copy = &thread->state->stacks[0];
    void *context = (void *)thread;
    return (struct unwind_target){
        .memory = {copy->address, copy->size, copy->bytes, read_elsewhere, context},
        .code_reader = {read_code, context},
        .find_code = find_code,
        .undo_relocation = undo_relocation,
        .context = context};
}

bool sampled_thread_read(const struct sampled_thread *thread, uint64_t address, uint64_t *word)
{
    const struct convention *convention = convention_of(thread->state->registers.machine);
    struct unwind_target target = target_of(thread);
    return convention && stack_read(&target.memory, address, convention->word, word);
}

struct stack_frame stack_frame_at(const struct address_space *space, uint64_t address,
                                  bool is_return)
{
    const struct mapping *mapping = address_space_code(space, address - is_return);
    if (!mapping)
        return (struct stack_frame){0};
    return (struct stack_frame){.address = address - is_return - mapping->bias,
                                .module = mapping->module->row,
                                .is_return = is_return};
}

bool frames_walk_ahead(const struct address_space *space, const struct thread_state *state,
                       struct unwind_result *result)
{
    struct sampled_thread thread = {space, state, NULL, &(struct frame_providers){0}};
    struct unwind_target target = target_of(&thread);
    return state->registers.known && unwind_walk_known(&target, &state->registers, result);
}

static bool relocates_code(const struct frame_providers *providers)
{
    vector_for_each (provider, providers)
        if (provider->undo_relocation)
            return true;
    return false;
}

static void append_walk(struct frame_list *list, const struct unwind_result *walk)
{
    size_t count = LESSER(walk->frames.count, UNWIND_MAX_FRAMES - list->frames.count);
    vector_reserve(&list->frames, list->frames.count + count);
    for (size_t i = 0; i < count; i++) {
        const struct unwind_frame *frame = &walk->frames.items[i];
        list->frames.items[list->frames.count++] =
            (struct stack_frame){.sp = frame->sp,
                                 .address = frame->address,
                                 .module = frame->tag,
                                 .is_return = frame->is_return,
                                 .is_inferred = i >= walk->certain};
    }
    list->end = count < walk->frames.count ? UNWIND_NO_RULE : walk->end;
}

/* Another core has made the copy, and a walk would wait for each frame's memory in turn. Most
 * frames are where the last stack had them. */
static void prefetch_frames(const struct frame_list *last, const struct memory_copy *copy)
{
    vector_for_each (frame, &last->frames) {
        uint64_t return_slot = frame->sp - sizeof(uint64_t) - copy->address;
        if (return_slot < copy->size)
            __builtin_prefetch(copy->bytes + return_slot);
    }
}

void frame_list_fill(struct frame_list *list, const struct sampled_thread *thread,
                     enum frames_origin origin)
{
    const struct thread_state *state = thread->state;
    struct unwind_target target = target_of(thread);
    if (!state->walked)
        prefetch_frames(list, &state->stacks[0]);
    list->frames.count = 0;
    list->needs_stop = false;
    if (origin == FRAMES_FROM_CHAIN) {
        for (uint32_t i = 0; i < state->user_depth; i++)
            vector_push(&list->frames, stack_frame_at(thread->space, state->user_chain[i], i > 0));
        list->end = UNWIND_WHOLE;
    } else if (state->walked && !relocates_code(thread->providers)) {
        append_walk(list, state->walked);
    } else {
        if (origin == FRAMES_FROM_REGISTERS)
            unwind_walk(&target, &state->registers, &list->walk);
        else
            unwind_check_chain(&target, state->user_chain, state->user_depth, &list->walk);
        append_walk(list, &list->walk);
    }
    vector_for_each (provider, thread->providers)
        if (provider->rewrite)
            provider->rewrite(provider->context, thread, list);
}

void frame_list_continue(struct frame_list *list, const struct sampled_thread *thread,
                         const struct registers *registers)
{
    struct unwind_target target = target_of(thread);
    list->end = UNWIND_NO_RULE;
    if (list->frames.count >= UNWIND_MAX_FRAMES)
        return;
    unwind_walk_callers(&target, registers, &list->walk);
    append_walk(list, &list->walk);
}

void frame_list_splice(struct frame_list *list, size_t index, size_t dropped,
                       const struct stack_frame *frames, size_t count)
{
    size_t callers = list->frames.count - index - dropped;
    vector_reserve(&list->frames, index + count + callers);
    struct stack_frame *place = list->frames.items + index;
    memmove(place + count, place + dropped, callers * sizeof *place);
    for (size_t i = 0; i < count; i++)
        place[i] = frames[i];
    list->frames.count = index + count + callers;
}

void frame_list_free(struct frame_list *list)
{
    vector_free(&list->frames);
    unwind_result_free(&list->walk);
}
