#include "arch/frames/stack_flow.h"

#include "arch/frames/frame_aarch64.h"
#include "base/map.h"
#include "base/vector.h"

enum {
    EXIT_BUDGET = 2000, /* instructions */
    ENTRY_BUDGET = 100000,
    RUN_BUDGET = 48,
    /* For finding a function's entry: bytes before and after a call in it, and places to try. */
    SEARCH_BEFORE = 8192,
    SEARCH_AFTER = 2048,
    SEARCH_ENTRIES = 48,
    RESYNCHRONISED = 64, /* decoding from any byte has found the true instructions by then */
    CALL_ALIGNMENT = 16,
};

static const struct stack_state initial = {.sp = {BASE_SP, 0}, .fp = {BASE_FP, 0}};

struct exit_path {
    uint64_t address;
    struct stack_state state;
    struct stack_value outer_call; /* the highest stack pointer at any call so far */
};

struct exit_paths VECTOR(struct exit_path);

/* A call that never returns is followed by some other function. That one's return would find its
 * address where the stack pointer was at the call, which a frame of our own never does. */
static bool shape_at_return(const struct exit_path *path, struct frame_shape *shape)
{
    const struct stack_state *state = &path->state;
    if (state->sp.base == BASE_UNKNOWN || (state->sp.base == BASE_SP && state->sp.offset < 0) ||
        (state->sp.base == path->outer_call.base && state->sp.offset <= path->outer_call.offset))
        return false;
    *shape = (struct frame_shape){.return_slot = state->sp,
                                  .fp_kept = stack_values_equal(state->fp, initial.fp)};
    if (state->fp.base == BASE_LOADED)
        shape->fp_slot = state->loaded_from;
    return true;
}

static struct stack_value higher(struct stack_value earlier, struct stack_value now)
{
    return now.base == BASE_UNKNOWN || (earlier.base == now.base && earlier.offset > now.offset)
               ? earlier
               : now;
}

bool shape_from_exit(const struct code_view *code, uint64_t address, bool after_call,
                     struct frame_shape *shape)
{
    AUTO(map_free) struct map seen = {0};
    /* Paths through a call come last, as they are the less certain. */
    AUTO(vector_free) struct exit_paths plain = {0};
    AUTO(vector_free) struct exit_paths called = {0};
    vector_push(&plain,
                (struct exit_path){address, initial, {after_call ? BASE_SP : BASE_UNKNOWN, 0}});
    for (size_t calls_taken = 0; seen.count < EXIT_BUDGET;) {
        if (!plain.count && calls_taken == called.count)
            break;
        struct exit_path path =
            plain.count ? plain.items[--plain.count] : called.items[calls_taken++];
        if (map_insert(&seen, path.address)->value++)
            continue;
        struct control_transfer transfer = stack_effect(code, path.address, &path.state);
        enum control control = transfer.control;
        if (control == CONTROL_RETURN && shape_at_return(&path, shape))
            return true;
        if (control == CONTROL_BRANCH || control == CONTROL_JUMP)
            vector_push(&plain, (struct exit_path){transfer.target, path.state, path.outer_call});
        if (control == CONTROL_CALL)
            vector_push(&called, (struct exit_path){transfer.next, path.state,
                                                    higher(path.outer_call, path.state.sp)});
        else if (control == CONTROL_NEXT || control == CONTROL_PADDING || control == CONTROL_BRANCH)
            vector_push(&plain, (struct exit_path){transfer.next, path.state, path.outer_call});
    }
    return false;
}

struct stack_flow {
    const struct code_view *code;
    uint64_t start, end;
    struct map numbers; /* from an address to its place in `states`, plus one */
    struct VECTOR(struct stack_state) states;
    struct VECTOR(uint64_t) work, after_jumps;
    struct stack_state at_switch;
    bool is_bounded; /* [start, end) is one function and no more */
    bool has_switch, sp_varies;
};

static void flow_free(struct stack_flow *flow)
{
    map_free(&flow->numbers);
    vector_free(&flow->states);
    vector_free(&flow->work);
    vector_free(&flow->after_jumps);
}

static bool merge(struct stack_value *known, struct stack_value other)
{
    if (known->base == BASE_UNKNOWN || stack_values_equal(*known, other))
        return false;
    known->base = BASE_UNKNOWN;
    return true;
}

static void reach(struct stack_flow *flow, uint64_t address, const struct stack_state *state)
{
    if (address < flow->start || address > flow->end)
        return;
    struct map_entry *entry = map_insert(&flow->numbers, address);
    if (entry->value) {
        struct stack_state *known = &flow->states.items[entry->value - 1];
        int changes = merge(&known->sp, state->sp) + merge(&known->fp, state->fp) +
                      merge(&known->stored_at, state->stored_at);
        if (!changes)
            return;
    } else {
        vector_push(&flow->states, *state);
        entry->value = flow->states.count;
    }
    if (address < flow->end)
        vector_push(&flow->work, address);
}

static void visit(struct stack_flow *flow, uint64_t address)
{
    struct stack_state state = flow->states.items[map_value(&flow->numbers, address) - 1];
    struct control_transfer transfer = stack_effect(flow->code, address, &state);
    enum control control = transfer.control;
    flow->sp_varies |= state.sp.base == BASE_UNKNOWN;
    if (control == CONTROL_BRANCH || control == CONTROL_JUMP)
        reach(flow, transfer.target, &state);
    /* With nothing on the stack, a computed jump may just as well be a tail call. With no way back
     * to the frame, it leaves for another stack. */
    if (control == CONTROL_COMPUTED_JUMP && flow->is_bounded &&
        (state.sp.base == BASE_SP || state.fp.base == BASE_SP) &&
        !stack_values_equal(state.sp, initial.sp)) {
        flow->at_switch = state;
        flow->has_switch = true;
    }
    if (control < CONTROL_JUMP)
        reach(flow, transfer.next, &state);
    else
        vector_push(&flow->after_jumps, transfer.next);
}

/* Code that nothing else leads to is taken for a case of the function's switch. */
static void reach_case(struct stack_flow *flow, uint64_t address)
{
    struct stack_state state = flow->at_switch;
    for (; address < flow->end && !map_value(&flow->numbers, address);) {
        struct stack_state unused = state;
        struct control_transfer transfer = stack_effect(flow->code, address, &unused);
        if (transfer.control != CONTROL_PADDING)
            reach(flow, address, &state);
        else
            address = transfer.next;
    }
}

/* From a value in terms of the function's entry to one in terms of the present registers. */
static struct stack_value rebase(const struct stack_state *state, struct stack_value value)
{
    if (value.base == BASE_SP && state->sp.base == BASE_SP)
        return (struct stack_value){BASE_SP, value.offset - state->sp.offset};
    if (value.base == BASE_SP && state->fp.base == BASE_SP)
        return (struct stack_value){BASE_FP, value.offset - state->fp.offset};
    return (struct stack_value){BASE_UNKNOWN, 0};
}

static bool flow_run(struct stack_flow *flow)
{
    reach(flow, flow->start, &initial);
    for (size_t budget = ENTRY_BUDGET;
         flow->work.count || (flow->has_switch && flow->after_jumps.count); budget--) {
        if (!budget)
            return false;
        if (flow->work.count)
            visit(flow, flow->work.items[--flow->work.count]);
        else
            reach_case(flow, flow->after_jumps.items[--flow->after_jumps.count]);
    }
    return true;
}

static bool flow_shape_at(const struct stack_flow *flow, uint64_t address,
                          struct frame_shape *shape)
{
    size_t number = map_value(&flow->numbers, address);
    if (!number || !flow->states.count)
        return false;
    struct stack_state state = flow->states.items[number - 1];
    if (flow->has_switch && flow->sp_varies)
        state.sp.base = BASE_UNKNOWN;
    *shape = (struct frame_shape){.return_slot = rebase(&state, initial.sp),
                                  .fp_kept = stack_values_equal(state.fp, initial.fp),
                                  .fp_slot = rebase(&state, state.stored_at),
                                  .own_fp = rebase(&state, state.fp)};
    /* Code that pops more than it pushed is on another stack than it was entered on. */
    return shape->return_slot.base == BASE_FP ||
           (shape->return_slot.base == BASE_SP && shape->return_slot.offset >= 0);
}

bool shape_from_entry(const struct code_view *code, uint64_t start, uint64_t end, uint64_t address,
                      struct frame_shape *shape)
{
    AUTO(flow_free)
    struct stack_flow flow = {.code = code, .start = start, .end = end, .is_bounded = true};
    return flow_run(&flow) && flow_shape_at(&flow, address, shape);
}

/* The return address of a call that the code at `address` goes on to make, or 0. */
static uint64_t next_call_end(const struct code_view *code, uint64_t address)
{
    AUTO(map_free) struct map seen = {0};
    AUTO(vector_free) struct VECTOR(uint64_t) work = {0};
    vector_push(&work, address);
    while (work.count && seen.count < EXIT_BUDGET) {
        address = work.items[--work.count];
        if (map_insert(&seen, address)->value++)
            continue;
        struct control_transfer transfer = stack_effect(code, address, &(struct stack_state){0});
        if (transfer.control == CONTROL_CALL)
            return transfer.next;
        if (transfer.control == CONTROL_BRANCH || transfer.control == CONTROL_JUMP)
            vector_push(&work, transfer.target);
        if (transfer.control < CONTROL_JUMP)
            vector_push(&work, transfer.next);
    }
    return 0;
}

struct entry_addresses VECTOR(uint64_t);

/* A function can begin only where the instruction before it may never fall through. */
static bool list_possible_entries(const struct code_view *code, uint64_t start, uint64_t end,
                                  struct entry_addresses *entries)
{
    uint64_t at = end - LESSER(end - start, SEARCH_BEFORE);
    uint64_t first = at == start ? at : at + RESYNCHRONISED;
    for (bool may_begin = true; at < end;) {
        /* Zeros lie between sections. */
        struct cursor bytes = code->bytes_at(code->context, at);
        if (may_begin && !cursor_u8(&bytes)) {
            at++;
            continue;
        }
        struct control_transfer transfer = stack_effect(code, at, &(struct stack_state){0});
        if (transfer.control != CONTROL_PADDING) {
            if (may_begin && at >= first)
                vector_push(entries, at);
            may_begin = transfer.control == CONTROL_CALL || transfer.control >= CONTROL_JUMP;
        }
        at = GREATER(transfer.next, at + 1);
    }
    return at == end;
}

/* The stack is aligned at every call, and so is one word out at every entry. From the middle of a
 * function to a call in it, the stack therefore moves by whole units of alignment; only from its
 * entry does it move by one word less. */
bool shape_from_prologue(const struct code_view *code, uint64_t start, uint64_t end,
                         uint64_t address, bool after_call, struct frame_shape *shape)
{
    uint64_t call_end = after_call ? address : next_call_end(code, address);
    AUTO(vector_free) struct entry_addresses entries = {0};
    if (call_end <= start || call_end > end ||
        !list_possible_entries(code, start, call_end, &entries))
        return false;
    for (size_t tried = 0; tried < LESSER(entries.count, SEARCH_ENTRIES); tried++) {
        AUTO(flow_free)
        struct stack_flow flow = {.code = code,
                                  .start = entries.items[entries.count - 1 - tried],
                                  .end = LESSER(end, GREATER(call_end, address) + SEARCH_AFTER)};
        struct frame_shape at_call;
        if (!flow_run(&flow) || !flow_shape_at(&flow, call_end, &at_call) ||
            stack_values_equal(at_call.return_slot, initial.sp))
            continue;
        int64_t frame = at_call.return_slot.offset + convention_of(code->machine)->word;
        return frame % CALL_ALIGNMENT == 0 && flow_shape_at(&flow, address, shape);
    }
    return false;
}

uint64_t start_up_code_end(const struct code_view *code, uint64_t start)
{
    if (code->machine == MACHINE_AARCH64)
        return aarch64_start_up_end(code, start);
    uint64_t address = start;
    struct stack_state state = initial;
    for (unsigned i = 0; i < RUN_BUDGET; i++) {
        struct control_transfer transfer = stack_effect(code, address, &state);
        /* Padding after a call that never returns parts it from the next function. */
        if (transfer.control == CONTROL_PADDING && follows_call(code, address))
            return address;
        if (transfer.control == CONTROL_RETURN)
            return start;
        if (transfer.control >= CONTROL_JUMP)
            return transfer.next;
        address = transfer.next;
    }
    return address;
}
