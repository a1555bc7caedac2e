/* A rule gives the function that emulates a mnemonic. */
#pragma once

#include "emulate/x86/form.h"

#include <Zydis/Mnemonic.h>

/* What a mnemonic does. Each list ends with a zeroed rule. */
struct mnemonic_rule {
    ZydisMnemonic mnemonic;
    semantics *run;
    uint8_t variant, element;
    enum operation_kind kind;
};

#define RULE(mnemonic, ...)                                                                        \
    {                                                                                              \
        ZYDIS_MNEMONIC_##mnemonic, __VA_ARGS__                                                     \
    }
#define COMPUTES(mnemonic, run, variant, element)                                                  \
    RULE(mnemonic, run, variant, element, OPERATION_COMPUTE)
#define MOVES(mnemonic, run, variant, element) RULE(mnemonic, run, variant, element, OPERATION_MOVE)
#define SHUFFLES(mnemonic, run, variant, element)                                                  \
    RULE(mnemonic, run, variant, element, OPERATION_SHUFFLE)
/* For an instruction of SSE and its twin in AVX. */
#define TWINS(kind, mnemonic, ...) kind(mnemonic, __VA_ARGS__), kind(V##mnemonic, __VA_ARGS__)

extern const struct mnemonic_rule arithmetic_rules[], bit_rules[], control_rules[],
    vector_move_rules[], shuffle_rules[], packed_rules[], mask_rules[], floating_rules[],
    conversion_rules[];
extern const struct mnemonic_rule string_movsd_rule;
