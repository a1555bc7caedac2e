/* Round figures for the cores of the last ten years. They feed a model that only has to tell a
 * nanosecond from ten. */
#include "emulate/x86/form.h"
#include "emulate/x86/rules.h"

#include <string.h>

/* The first whose text is part of the mnemonic applies. */
static const struct {
    const char *part;
    uint8_t latency, occupancy;
} costs[] = {
    {"rsqrt", 4, 0},     {"sqrt", 17, 7},   {"div", 13, 5},    {"pause", 60, 60},
    {"fence", 30, 30},   {"rdtsc", 30, 30}, {"cpuid", 99, 99}, {"gather", 16, 0},
    {"scatter", 20, 20}, {"fsin", 99, 99},  {"fcos", 99, 99},  {"fyl2", 99, 99},
    {"fprem", 30, 30},   {"pmul", 4, 0},    {"pmadd", 4, 0},   {"madd", 4, 0},
    {"msub", 4, 0},      {"mul", 3, 0},     {"cvt", 5, 0},     {"crc32", 3, 0},
    {"aes", 4, 0},       {"sha1", 5, 2},    {"sha256", 5, 2},  {"pcmpistr", 9, 3},
    {"pcmpestr", 12, 4}, {"round", 6, 0},   {"perm", 3, 0},    {"cnt", 2, 0},
    {"pdep", 3, 0},      {"pext", 3, 0},    {"comis", 4, 0},   {"movmsk", 3, 0},
    {"kmov", 2, 0},
};

/* Likewise. Only a fused operation in the order 231 adds to its destination. */
static const struct {
    const char *part;
    enum reduction reduction;
} reductions[] = {
    {"231", REDUCTION_SUM},     {"madd", REDUCTION_NONE},    {"msub", REDUCTION_NONE},
    {"add", REDUCTION_SUM},     {"sub", REDUCTION_SUM},      {"adc", REDUCTION_SUM},
    {"lea", REDUCTION_SUM},     {"inc", REDUCTION_SUM},      {"dec", REDUCTION_SUM},
    {"mul", REDUCTION_PRODUCT}, {"min", REDUCTION_EXTREME},  {"max", REDUCTION_EXTREME},
    {"cmp", REDUCTION_EXTREME}, {"comi", REDUCTION_EXTREME}, {"mov", REDUCTION_ANY},
    {"cvt", REDUCTION_ANY},     {"blend", REDUCTION_ANY},    {"ror", REDUCTION_NONE},
    {"xor", REDUCTION_XOR},     {"or", REDUCTION_OR},        {"and", REDUCTION_AND},
};

enum {
    ATOMIC_CYCLES = 16,
    FLOATING_CYCLES = 3
};

/* What the name of a mnemonic tells. */
struct mnemonic_traits {
    bool is_known, has_cost;
    uint8_t latency, occupancy, flops; /* the last in each lane, if it is floating-point */
    enum reduction reduction;
    bool is_logic, is_packed, is_root, is_division, is_gather, is_scatter;
};

static struct mnemonic_traits read_name(const char *mnemonic)
{
    static const char *const arithmetic[] = {"add", "sub", "mul", "div", "sqrt", "min", "max"};
    struct mnemonic_traits traits = {
        .is_known = true,
        .is_logic = strstr(mnemonic, "or") || strstr(mnemonic, "and"),
        .is_packed = mnemonic[strlen(mnemonic) - 2] == 'p',
        .is_root = strstr(mnemonic, "sqrt") && !strstr(mnemonic, "rsqrt"),
        .is_gather = strstr(mnemonic, "gather"),
        .is_scatter = strstr(mnemonic, "scatter"),
    };
    traits.is_division = strstr(mnemonic, "div") || traits.is_root;
    for (size_t i = 0; i < LENGTH(arithmetic); i++)
        if (strstr(mnemonic, arithmetic[i]))
            traits.flops = strstr(mnemonic, "madd") || strstr(mnemonic, "msub") ? 2 : 1;
    for (size_t i = 0; i < LENGTH(costs) && !traits.has_cost; i++) {
        traits.has_cost = strstr(mnemonic, costs[i].part);
        traits.latency = costs[i].latency;
        traits.occupancy = costs[i].occupancy;
    }
    for (size_t i = LENGTH(reductions); i-- > 0;)
        if (strstr(mnemonic, reductions[i].part))
            traits.reduction = reductions[i].reduction;
    return traits;
}

void form_estimate_cost(struct form *form, const char *mnemonic)
{
    /* Reading a name takes longer than decoding an instruction. Only one thread decodes. */
    static struct mnemonic_traits known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    struct mnemonic_traits *traits = &known[form->mnemonic];
    if (!traits->is_known)
        *traits = read_name(mnemonic);
    struct operation *operation = &form->operation;
    operation->latency =
        traits->has_cost                    ? traits->latency
        : operation->kind == OPERATION_MOVE ? 0
        : operation->kind == OPERATION_COMPUTE && operation->is_floating && !traits->is_logic
            ? FLOATING_CYCLES
            : 1;
    operation->occupancy = traits->has_cost ? traits->occupancy : 0;
    if (operation->is_atomic)
        operation->latency = operation->occupancy = ATOMIC_CYCLES;
    if (operation->is_repeated)
        operation->occupancy = 1;
    unsigned lanes = traits->is_packed && operation->element_bytes
                         ? operation->vector_bytes / operation->element_bytes
                         : 1;
    operation->flops = operation->is_floating ? (uint8_t)(lanes * traits->flops) : 0;
    operation->reduction = operation->kind == OPERATION_MOVE ? REDUCTION_ANY : traits->reduction;
    operation->is_root = traits->is_root;
    operation->is_division = traits->is_division;
    const struct operand *last = &form->operands[GREATER(form->count, 1) - 1];
    bool is_register =
        form->count > (operation->kind == OPERATION_MOVE) && last->type != OPERAND_MEMORY;
    operation->last_source = is_register ? last->slot : SLOT_COUNT;
    operation->source_bytes = last->size;
    operation->is_gather = traits->is_gather;
    operation->is_scatter = traits->is_scatter;
    operation->is_pause = form->mnemonic == ZYDIS_MNEMONIC_PAUSE;
}
