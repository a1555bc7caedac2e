#include "record/probe/predictor.h"

enum {
    CONTEXTS = 5,
    MOST_CONFIDENCE = 3,
    /* A trace starts without history, so these first branches only teach. */
    SETTLING_BRANCHES = 12,
};

static uint8_t target_hash(uint64_t address)
{
    return (uint8_t)hash_mix(0, address);
}

/* From the shortest to the longest. */
static void list_contexts(const struct branch_history *own, uint64_t path, uint64_t *contexts)
{
    contexts[0] = path & low_bits(2 * 3);
    contexts[1] = own->outcomes & low_bits(10);
    contexts[2] = path & low_bits(2 * 12);
    contexts[3] = map_key_pair(own->run << 1 | (own->outcomes & 1),
                               own->earlier_runs[0] << 16 | own->earlier_runs[1]);
    contexts[4] = path;
}

static void learn(struct prediction *entry, uint16_t tag, uint8_t target)
{
    if (entry->tag == tag && entry->target == target)
        entry->confidence += entry->confidence < MOST_CONFIDENCE;
    else if (entry->tag == tag && entry->confidence == MOST_CONFIDENCE)
        entry->confidence = 1;
    else
        *entry = (struct prediction){tag, target, 0};
}

static void remember(struct branch_history *own, bool taken, uint64_t target)
{
    if (taken != (own->outcomes & 1)) {
        own->earlier_runs[1] = own->earlier_runs[0];
        own->earlier_runs[0] = own->run;
        own->run = 0;
    }
    own->run++;
    own->outcomes = own->outcomes << 1 | taken;
    own->target = target;
    own->taken_level =
        (uint8_t)(taken ? LESSER(own->taken_level + 1, 3) : GREATER(own->taken_level, 1) - 1);
}

static bool mispredicts(struct predictor *predictor, struct spot *spot, uint64_t path,
                        uint64_t target)
{
    struct branch_history *own = &spot->branch;
    bool taken = target != spot_end(spot);
    if (!own->target)
        own->taken_level = taken ? 3 : 0;
    bool is_right = spot->operation->is_indirect ? !own->target || own->target == target
                                                 : taken == (own->taken_level >= 2);
    uint64_t contexts[CONTEXTS];
    list_contexts(own, path, contexts);
    /* A branch that has never surprised anyone takes no room. */
    own->is_hard |= !is_right;
    for (unsigned i = 0; own->is_hard && i < CONTEXTS; i++) {
        uint64_t hash = hash_mix(hash_mix(i, spot->address), contexts[i]);
        struct prediction *entry = &predictor->entries[hash % PREDICTOR_ENTRIES];
        uint16_t tag = (uint16_t)(hash >> 48);
        if (entry->tag == tag && entry->confidence)
            is_right = entry->target == target_hash(target);
        learn(entry, tag, target_hash(target));
    }
    remember(own, taken, target);
    return !is_right;
}

void predictor_run(struct predictor *predictor, struct trace *trace)
{
    uint64_t path = 0;
    unsigned seen = 0;
    for (size_t i = 0; i + 1 < trace->steps.count; i++) {
        struct traced_step *step = &trace->steps.items[i];
        const struct operation *operation = step->spot->operation;
        if ((operation->kind != OPERATION_BRANCH && !operation->is_indirect) || step->is_undecided)
            continue;
        uint64_t target = step[1].spot->address;
        seen++;
        step->is_mispredicted =
            mispredicts(predictor, step->spot, path, target) && seen > SETTLING_BRANCHES;
        path = operation->is_indirect
                   ? path << 4 ^ target_hash(target)
                   : path << 2 ^ (target != spot_end(step->spot)) ^ (target_hash(target) & 2);
    }
}
