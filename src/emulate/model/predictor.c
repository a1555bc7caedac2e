#include "emulate/model/predictor.h"

enum {
    CONTEXTS = 6,
    FIRST_LONG_CONTEXT = 3,
    MOST_CONFIDENCE = 3,
    /* A trace starts without history, so these first ones only teach. */
    SETTLING_BRANCHES = 12,
    SETTLING_JUMPS = 2,
    FEWEST_REPEATS = 4,
    REPEATS_FOR_EACH_SURPRISE = 16,
};

/* What a trace has done so far. The latest is lowest. */
struct path_history {
    uint64_t branches; /* two bits for each, and for each call */
    uint32_t jumps;    /* eight for each indirect one */
    unsigned branch_count, jump_count;
};

static uint8_t target_hash(uint64_t address)
{
    return (uint8_t)hash_mix(0, address);
}

/* From the shortest to the longest. */
static void list_contexts(const struct decoded_instruction *decoded,
                          const struct path_history *paths, uint64_t *contexts)
{
    const struct branch_history *own = &decoded->branch;
    bool is_indirect = decoded->operation->is_indirect;
    contexts[0] = paths->branches & low_bits(2 * 3);
    contexts[1] = is_indirect ? paths->jumps & low_bits(8) : own->outcomes & low_bits(10);
    contexts[2] = is_indirect ? paths->jumps & low_bits(16)
                              : map_key_pair(own->run << 1 | (own->outcomes & 1),
                                             own->earlier_runs[0] << 16 | own->earlier_runs[1]);
    contexts[3] = map_key_pair(paths->jumps & low_bits(16), paths->branches & low_bits(2 * 12));
    contexts[4] = is_indirect ? paths->jumps : paths->branches & low_bits(2 * 20);
    contexts[5] = hash_mix(paths->jumps, paths->branches);
}

static void learn(struct prediction *entry, uint16_t tag, uint16_t target)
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

static bool consult(struct predictor *predictor, struct decoded_instruction *decoded,
                    const struct path_history *paths, uint16_t target, bool is_right)
{
    struct branch_history *own = &decoded->branch;
    uint64_t contexts[CONTEXTS];
    list_contexts(decoded, paths, contexts);
    bool is_repeat = false, is_as_before = false;
    for (unsigned i = 0; i < CONTEXTS; i++) {
        uint64_t hash = hash_mix(decoded->address * CONTEXTS + i, contexts[i]);
        struct prediction *entry = &predictor->entries[hash % PREDICTOR_ENTRIES];
        uint16_t tag = (uint16_t)(hash >> 48);
        if (entry->tag == tag && entry->confidence)
            is_right = entry->target == target;
        if (entry->tag == tag && i >= FIRST_LONG_CONTEXT) {
            is_repeat = true;
            is_as_before = entry->target == target;
        }
        learn(entry, tag, target);
    }
    own->repeats += is_repeat;
    own->surprises += is_repeat && !is_as_before;
    /* A real predictor has long since learned what follows from history. */
    return is_right || (own->repeats >= FEWEST_REPEATS &&
                        own->surprises * REPEATS_FOR_EACH_SURPRISE < own->repeats);
}

static bool predicts(struct predictor *predictor, struct decoded_instruction *decoded,
                     const struct path_history *paths, uint64_t target)
{
    struct branch_history *own = &decoded->branch;
    bool taken = target != decoded_end(decoded);
    if (!own->target)
        own->taken_level = taken ? 3 : 0;
    bool is_right = decoded->operation->is_indirect ? !own->target || own->target == target
                                                    : taken == (own->taken_level >= 2);
    /* A branch that has always gone one way takes no room. */
    own->is_hard |= !is_right;
    if (own->is_hard)
        is_right = consult(predictor, decoded, paths, (uint16_t)target, is_right);
    remember(own, taken, target);
    return is_right;
}

void predictor_run(struct predictor *predictor, struct trace *trace)
{
    struct path_history paths = {0};
    for (size_t i = 0; i + 1 < trace->steps.count; i++) {
        struct traced_step *step = &trace->steps.items[i];
        const struct operation *operation = step->decoded->operation;
        uint64_t target = step[1].decoded->address;
        if (operation->kind == OPERATION_CALL)
            paths.branches = paths.branches << 2 ^ target_hash(step->decoded->address) % 4;
        if ((operation->kind != OPERATION_BRANCH && !operation->is_indirect) || step->is_undecided)
            continue;
        bool is_settled = operation->is_indirect ? paths.jump_count >= SETTLING_JUMPS
                                                 : paths.branch_count >= SETTLING_BRANCHES;
        step->is_mispredicted = !predicts(predictor, step->decoded, &paths, target) && is_settled;
        if (!operation->is_indirect) {
            paths.branches = paths.branches << 2 ^ (target != decoded_end(step->decoded)) ^
                             (target_hash(target) & 2);
            paths.branch_count++;
        } else if (step->decoded->branch.is_hard) {
            paths.jumps = paths.jumps << 8 | target_hash(target);
            paths.jump_count++;
        }
    }
}
