/* Round figures for the cores of the last ten years. They feed a model that only has to tell a
 * nanosecond from ten. */
#include "emulate/x86/form.h"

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

enum {
    ATOMIC_CYCLES = 16,
    FLOATING_CYCLES = 3
};

static uint8_t count_flops(const struct operation *operation, const char *mnemonic)
{
    static const char *const counted[] = {"add", "sub", "mul", "div", "sqrt", "min", "max"};
    bool counts = false;
    for (size_t i = 0; operation->is_floating && i < LENGTH(counted); i++)
        counts |= strstr(mnemonic, counted[i]) != NULL;
    bool is_packed = operation->element_bytes && mnemonic[strlen(mnemonic) - 2] == 'p';
    unsigned lanes = is_packed ? operation->vector_bytes / operation->element_bytes : 1;
    bool is_fused = strstr(mnemonic, "madd") || strstr(mnemonic, "msub");
    return counts ? (uint8_t)(lanes << is_fused) : 0;
}

void form_estimate_cost(struct form *form, const char *mnemonic)
{
    struct operation *operation = &form->operation;
    bool is_logic = strstr(mnemonic, "or") || strstr(mnemonic, "and");
    operation->latency =
        operation->kind == OPERATION_MOVE ? 0
        : operation->kind == OPERATION_COMPUTE && operation->is_floating && !is_logic
            ? FLOATING_CYCLES
            : 1;
    for (size_t i = 0; i < LENGTH(costs); i++) {
        if (strstr(mnemonic, costs[i].part)) {
            operation->latency = costs[i].latency;
            operation->occupancy = costs[i].occupancy;
            break;
        }
    }
    if (operation->is_atomic)
        operation->latency = operation->occupancy = ATOMIC_CYCLES;
    if (operation->is_repeated)
        operation->occupancy = 1;
    operation->flops = count_flops(operation, mnemonic);
    operation->is_root = strstr(mnemonic, "sqrt") && !strstr(mnemonic, "rsqrt");
    operation->is_division = strstr(mnemonic, "div") || operation->is_root;
    const struct operand *last = &form->operands[GREATER(form->count, 1) - 1];
    bool is_register =
        form->count > (operation->kind == OPERATION_MOVE) && last->type != OPERAND_MEMORY;
    operation->last_source = is_register ? last->slot : SLOT_COUNT;
    operation->source_bytes = last->size;
    operation->is_gather = strstr(mnemonic, "gather");
    operation->is_scatter = strstr(mnemonic, "scatter");
    operation->is_pause = form->mnemonic == ZYDIS_MNEMONIC_PAUSE;
}
