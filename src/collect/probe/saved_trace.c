#include "collect/probe/saved_trace.h"

#include "collect/probe/trace_summary.h"

enum {
    MOST_KEPT = 384,
    SIDE_TRIP = 6
};

static void take_side_trip(struct saved_trace *saved, struct emulator *emulator,
                           struct instruction_cache *instructions, const struct snapshot *from,
                           uint64_t address)
{
    emulator_start(emulator, &from->registers, 0);
    emulator_jump(emulator, address);
    for (unsigned i = 0; i < SIDE_TRIP; i++) {
        const struct decoded_instruction *decoded =
            instruction_cache_at(instructions, emulator_pc(emulator));
        struct step_effects step;
        if (decoded->operation->kind > OPERATION_SHUFFLE ||
            emulator_step(emulator, decoded->operation, &step) != STEP_DONE)
            return;
        const struct access *access = step.accesses;
        if (step.access_count && access->loads && access->size <= 8)
            vector_push(&saved->accesses, (struct saved_access){.address = access->address,
                                                                .decoded = decoded,
                                                                .caller = decoded->address,
                                                                .size = access->size,
                                                                .use = FIELD_USED});
    }
}

void saved_trace_take(struct saved_trace *saved, const struct trace *trace,
                      struct emulator *emulator, const struct trace_request *request)
{
    saved->accesses.count = saved->snapshots.count = 0;
    vector_for_each (access, &trace->accesses) {
        const struct traced_step *step = &trace->steps.items[access->step];
        if (access->on_stack || saved->accesses.count == MOST_KEPT)
            continue;
        const struct traced_line *line = &trace->lines.items[access->line];
        /* Those of other functions count only toward what is used. */
        vector_push(
            &saved->accesses,
            (struct saved_access){
                .address = access->at.address,
                .decoded = step->decoded,
                .caller = step->is_owned ? step_caller(trace, access->step, request->function) : 0,
                .cost = step->is_owned ? access->latency + access->transfer : 0,
                .size = access->at.size,
                .stores = access->at.stores,
                .use = access->use,
                .pattern = access->pattern,
                .rival = line->rival && step->is_owned ? *line->rival : (struct line_user){0},
                .read = line->read,
                .written = line->written,
            });
    }
    vector_for_each (snapshot, &trace->snapshots) {
        const struct decoded_instruction *decoded = snapshot->decoded;
        if (decoded->operation->kind != OPERATION_BRANCH) {
            vector_push(&saved->snapshots, *snapshot);
            continue;
        }
        if (!decoded->next || decoded->next->trace != trace->number)
            take_side_trip(saved, emulator, request->instructions, snapshot, decoded_end(decoded));
        if (!decoded->target || decoded->target->trace != trace->number)
            take_side_trip(saved, emulator, request->instructions, snapshot,
                           decoded_target(decoded));
    }
}

void saved_trace_free(struct saved_trace *saved)
{
    vector_free(&saved->accesses);
    vector_free(&saved->snapshots);
}
