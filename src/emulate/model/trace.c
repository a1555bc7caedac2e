#include "emulate/model/trace.h"

enum {
    MOST_UNDECIDED = 48,
    FEWEST_TELLING = 64, /* steps */
    MOST_SNAPSHOTS = 64,
    MOST_ACCESSES_IN_ALL = 2048,
    STACK_REACH = 1 << 20,
    LINE_SLOTS = 4 * MOST_ACCESSES_IN_ALL,
};

struct tracing {
    struct trace *trace;
    struct emulator *emulator;
    uint64_t stack_pointer;
    uint64_t callers; /* one bit for each open call, innermost lowest: set where it is not owned */
    uint64_t written; /* the slots that no longer hold what they did at the sample */
    unsigned landing; /* the steps that are still to be owned after an indirect call */
    uint16_t stored[LINE_SLOTS], lines[LINE_SLOTS]; /* indexes, counted from 1 */
};

static uint32_t line_index(struct tracing *run, uint64_t address)
{
    struct trace *trace = run->trace;
    address -= address % LINE_SIZE;
    for (size_t slot = hash_mix(0, address);; slot++) {
        uint16_t *index = &run->lines[slot % LINE_SLOTS];
        if (!*index) {
            vector_push(&trace->lines, (struct traced_line){.address = address});
            *index = (uint16_t)trace->lines.count;
        }
        if (trace->lines.items[*index - 1].address == address)
            return *index - 1u;
    }
}

/* NULL for a line that nothing was stored to, unless it is to be added. */
static struct stored_line *stored_line_at(struct tracing *run, uint64_t address, bool adds)
{
    struct trace *trace = run->trace;
    address -= address % LINE_SIZE;
    for (size_t slot = hash_mix(0, address);; slot++) {
        uint16_t *index = &run->stored[slot % LINE_SLOTS];
        if (!*index && !adds)
            return NULL;
        if (!*index) {
            vector_push(&trace->stored, (struct stored_line){.address = address});
            *index = (uint16_t)trace->stored.count;
        }
        if (trace->stored.items[*index - 1].address == address)
            return &trace->stored.items[*index - 1];
    }
}

static void follow_memory(struct tracing *run, struct traced_access *access)
{
    struct access at = access->at;
    uint32_t earliest = UINT32_MAX;
    for (unsigned done = 0, count; done < at.size; done += count) {
        unsigned first = (at.address + done) % LINE_SIZE;
        count = LESSER(at.size - done, LINE_SIZE - first);
        struct stored_line *line = stored_line_at(run, at.address + done, at.stores);
        earliest = line ? earliest : 0;
        for (unsigned i = first; line && at.loads && i < first + count; i++) {
            access->producer = GREATER(access->producer, line->stores[i]);
            earliest = LESSER(earliest, line->stores[i]);
        }
        for (unsigned i = first; line && at.stores && i < first + count; i++)
            line->stores[i] = (uint16_t)(run->trace->accesses.count + 1);
    }
    access->is_torn = earliest < access->producer;
}

static void add_access(struct tracing *run, const struct operation *operation, struct access at,
                       uint64_t bits)
{
    struct trace *trace = run->trace;
    const uint64_t frame = SLOT_BIT(SLOT_STACK_POINTER) | SLOT_BIT(SLOT_FRAME_POINTER);
    struct traced_access access = {
        .at = at,
        .bits = bits,
        .step = (uint32_t)trace->steps.count,
        .on_stack = operation->address_reads && !(operation->address_reads & ~frame) &&
                    at.address - run->stack_pointer + STACK_REACH < 2 * STACK_REACH,
    };
    follow_memory(run, &access);
    if (!access.on_stack) {
        access.line = line_index(run, at.address);
        struct traced_line *line = &trace->lines.items[access.line];
        line->read |= at.loads ? access_line_mask(at) : 0;
        line->written |= at.stores ? access_line_mask(at) : 0;
    }
    vector_push(&trace->accesses, access);
}

static uint64_t value_of(const struct tracing *run, const struct operation *operation,
                         const struct step_effects *step)
{
    uint64_t updated = operation->reads & operation->writes & GENERAL_SLOT_BITS, value;
    if (step->access_count)
        return step->accesses[0].address;
    if (operation->is_division && operation->last_source < GENERAL_SLOTS)
        updated = SLOT_BIT(operation->last_source); /* the divisor says more than the quotient */
    return updated &&
                   emulator_get_general(run->emulator, (unsigned)__builtin_ctzll(updated), &value)
               ? value
               : 0;
}

static void take_snapshot(struct tracing *run, struct decoded_instruction *decoded)
{
    struct snapshots *snapshots = &run->trace->snapshots;
    const struct operation *operation = decoded->operation;
    if (snapshots->count == MOST_SNAPSHOTS ||
        !(operation->touches_memory || operation->kind == OPERATION_BRANCH))
        return;
    vector_push(snapshots, (struct snapshot){.decoded = decoded});
    emulator_save(run->emulator, &vector_last(snapshots)->registers);
}

static void add_step(struct tracing *run, struct traced_step traced,
                     const struct step_effects *step)
{
    struct trace *trace = run->trace;
    const struct operation *operation = traced.decoded->operation;
    traced.value = value_of(run, operation, step);
    traced.first_access = (uint32_t)trace->accesses.count;
    traced.access_count = step->access_count;
    traced.has_unknown_address = step->has_unknown_address;
    for (unsigned i = 0; i < step->access_count; i++)
        add_access(run, operation, step->accesses[i], step->loaded[i]);
    trace->unknowns += traced.is_undecided + traced.has_unknown_address;
    vector_push(&trace->steps, traced);
    trace->needs_vectors |=
        (operation->reads | operation->address_reads) & VECTOR_SLOT_BITS & ~run->written;
    run->written |= operation->writes;
    if (operation->kind == OPERATION_CALL)
        run->callers = run->callers << 1 | !traced.is_owned;
    else if (operation->kind == OPERATION_RETURN)
        run->callers >>= 1;
}

static void clear(struct trace *trace)
{
    trace->number++;
    trace->steps.count = trace->accesses.count = trace->lines.count = trace->snapshots.count = 0;
    trace->stored.count = trace->unknowns = 0;
    trace->needs_vectors = trace->is_cut = trace->ends_at_call = false;
    vector_reserve(&trace->accesses, 1);
}

void trace_run(struct trace *trace, struct emulator *emulator, const struct overlay *memory,
               const struct trace_request *request)
{
    clear(trace);
    struct tracing run = {.trace = trace, .emulator = emulator};
    emulator_get_general(emulator, SLOT_STACK_POINTER, &run.stack_pointer);
    struct decoded_instruction *decoded =
        instruction_cache_at(request->instructions, emulator_pc(emulator));
    for (unsigned undecided = 0; trace->steps.count < request->length &&
                                 trace->accesses.count < MOST_ACCESSES_IN_ALL &&
                                 !overlay_is_full(memory);) {
        bool inside = range_holds(request->function, decoded->address);
        if (inside && decoded->trace != trace->number)
            take_snapshot(&run, decoded);
        decoded->traces += decoded->trace != trace->number;
        decoded->trace = trace->number;

        struct step_effects step;
        enum step_outcome outcome = emulator_step(emulator, decoded->operation, &step);
        bool is_undecided =
            outcome == STEP_UNDECIDED && decoded->operation->kind == OPERATION_BRANCH;
        /* The program did not crash, so a load from nowhere followed a pointer that has changed
         * since the sample. What came before it still tells. */
        if (overlay_is_starved(memory) || (overlay_has_faulted(memory) && !trace->unknowns &&
                                           trace->steps.count >= FEWEST_TELLING))
            return;
        if (outcome != STEP_DONE && (!is_undecided || ++undecided > MOST_UNDECIDED)) {
            trace->ends_at_call = decoded->operation->kind == OPERATION_SYSTEM_CALL;
            trace->is_cut = !trace->ends_at_call;
            if (trace->ends_at_call)
                trace->call = emulator_system_call(emulator);
            return;
        }
        if (is_undecided && random_next(request->random) & 1)
            emulator_jump(emulator, decoded_target(decoded));
        const struct operation *operation = decoded->operation;
        bool is_owned = inside || run.landing || (decoded->in_library && !(run.callers & 1));
        if (operation_transfers(operation))
            run.landing = inside && operation->kind == OPERATION_CALL && operation->is_indirect
                              ? LANDING_LENGTH
                              : 0;
        else
            run.landing -= run.landing > 0;
        add_step(&run,
                 (struct traced_step){
                     .decoded = decoded, .is_owned = is_owned, .is_undecided = is_undecided},
                 &step);
        decoded = instruction_cache_after(request->instructions, decoded, emulator_pc(emulator));
    }
}

void trace_free(struct trace *trace)
{
    vector_free(&trace->steps);
    vector_free(&trace->accesses);
    vector_free(&trace->lines);
    vector_free(&trace->stored);
    vector_free(&trace->snapshots);
}
