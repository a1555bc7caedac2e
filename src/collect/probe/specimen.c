#include "collect/probe/specimen.h"

#include "collect/probe/digest.h"

enum {
    MOST_KEPT = 384,
    SIDE_TRIP = 6
};

static void take_side_trip(struct specimen *specimen, struct emulator *emulator,
                           struct spots *spots, const struct snapshot *from, uint64_t address)
{
    emulator_start(emulator, &from->registers, 0);
    emulator_jump(emulator, address);
    for (unsigned i = 0; i < SIDE_TRIP; i++) {
        const struct spot *spot = spots_at(spots, emulator_pc(emulator));
        struct step step;
        if (spot->operation->kind > OPERATION_SHUFFLE ||
            emulator_step(emulator, spot->operation, &step) != STEP_DONE)
            return;
        const struct access *access = step.accesses;
        if (step.access_count && access->loads && access->size <= 8)
            vector_push(&specimen->accesses, (struct specimen_access){.address = access->address,
                                                                      .spot = spot,
                                                                      .caller = spot->address,
                                                                      .size = access->size,
                                                                      .use = FIELD_USED});
    }
}

void specimen_take(struct specimen *specimen, const struct trace *trace, struct emulator *emulator,
                   const struct trace_request *request)
{
    specimen->accesses.count = specimen->snapshots.count = 0;
    vector_for_each (access, &trace->accesses) {
        const struct traced_step *step = &trace->steps.items[access->step];
        if (access->on_stack || specimen->accesses.count == MOST_KEPT)
            continue;
        const struct traced_line *line = &trace->lines.items[access->line];
        /* Those of other functions count only toward what is used. */
        vector_push(
            &specimen->accesses,
            (struct specimen_access){
                .address = access->at.address,
                .spot = step->spot,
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
        const struct spot *spot = snapshot->spot;
        if (spot->operation->kind != OPERATION_BRANCH) {
            vector_push(&specimen->snapshots, *snapshot);
            continue;
        }
        if (!spot->next || spot->next->trace != trace->number)
            take_side_trip(specimen, emulator, request->spots, snapshot, spot_end(spot));
        if (!spot->target || spot->target->trace != trace->number)
            take_side_trip(specimen, emulator, request->spots, snapshot, spot_target(spot));
    }
}

void specimen_free(struct specimen *specimen)
{
    vector_free(&specimen->accesses);
    vector_free(&specimen->snapshots);
}
