/* Runs a thread's next instructions from its sampled registers, without touching the thread.
 *
 * Every register byte, flag and memory byte is either known or unknown. What an instruction makes
 * of unknown inputs is unknown, and so are the results of an instruction that is not implemented:
 * nothing is ever guessed. Stores go to a private overlay. Only x86-64 has an emulator. */
#pragma once

#include "arch/registers.h"
#include "arch/vector_registers.h"
#include "emulate/overlay.h"

enum operation_kind {
    OPERATION_COMPUTE,
    OPERATION_MOVE,    /* passes a value on as it is */
    OPERATION_SHUFFLE, /* rearranges the elements of vectors */
    OPERATION_PREFETCH,
    OPERATION_BRANCH,
    OPERATION_JUMP,
    OPERATION_CALL,
    OPERATION_RETURN,
    OPERATION_SYSTEM_CALL,
    OPERATION_STOP, /* a trap, or something that cannot be followed */
};

/* A slot is anything through which one instruction hands a value to another. */
enum {
    GENERAL_SLOTS = 16,
    SLOT_VECTORS = GENERAL_SLOTS,
    SLOT_MASKS = SLOT_VECTORS + 32,
    SLOT_FLAGS = SLOT_MASKS + 8,
    SLOT_OTHER,
    SLOT_COUNT,
};

enum {
    SLOT_STACK_POINTER = 4,
    SLOT_FRAME_POINTER = 5,
};

#define SLOT_BIT(slot) (UINT64_C(1) << (slot))
#define GENERAL_SLOT_BITS (SLOT_BIT(GENERAL_SLOTS) - 1)
#define VECTOR_SLOT_BITS (SLOT_BIT(SLOT_FLAGS) - SLOT_BIT(SLOT_VECTORS))

/* An operator that may be regrouped, so that a chain of nothing else is a reduction. */
enum reduction {
    REDUCTION_NONE,
    REDUCTION_ANY, /* it only converts or selects */
    REDUCTION_SUM,
    REDUCTION_PRODUCT,
    REDUCTION_EXTREME,
    REDUCTION_XOR,
    REDUCTION_OR,
    REDUCTION_AND,
};

/* A decoded instruction. It does not depend on the instruction's address. */
struct operation {
    uint64_t reads, writes, address_reads; /* slots; the last are those that form an address */
    int32_t distance;                      /* from its end to its target, if it names one */
    enum operation_kind kind : 8;
    enum reduction reduction : 8;
    uint8_t size;
    uint8_t latency;   /* in cycles on a recent core, without the time of a load */
    uint8_t occupancy; /* cycles for which it keeps a unit that is not pipelined */
    uint8_t flops;     /* floating-point operations in all its lanes; a fused one counts as two */
    uint8_t vector_bytes, element_bytes; /* of its widest vector register, or 0; of a value there */
    /* Its last operand, such as a divisor: the slot, or SLOT_COUNT for no register; and its size.
     */
    uint8_t last_source, source_bytes;
    bool is_floating : 1;
    bool is_root : 1; /* a square root, which counts as a division too */
    bool is_indirect : 1, is_atomic : 1, is_division : 1, is_pause : 1;
    bool is_packed : 1;   /* it works on several values at once */
    bool is_repeated : 1; /* it may take several steps */
    bool touches_memory : 1;
    bool is_gather : 1, is_scatter : 1;
};

static inline bool operation_transfers(const struct operation *operation)
{
    return operation->kind >= OPERATION_BRANCH && operation->kind <= OPERATION_RETURN;
}

/* Why this code cannot be emulated, or NULL. */
const char *emulator_refusal(enum machine machine);
/* Bytes that are no instruction give OPERATION_STOP. Release the result with free(). */
struct operation *operation_decode(const uint8_t *bytes, size_t size);

enum {
    MOST_ACCESSES = 16
};

struct access {
    uint64_t address;
    uint8_t size;
    bool loads, stores;
};

enum step_outcome {
    STEP_DONE,
    STEP_UNDECIDED, /* where it goes next depends on something unknown */
    STEP_STOPPED,   /* at a system call or OPERATION_STOP */
};

struct step_effects {
    uint8_t access_count;
    bool has_unknown_address;
    struct access accesses[MOST_ACCESSES];
    /* What each load gave: the OR of its 8-byte words, or all ones if any of it is unknown. */
    uint64_t loaded[MOST_ACCESSES];
};

struct emulator;

struct emulator *emulator_new(struct overlay *memory);
void emulator_free(struct emulator *emulator);

/* Vector registers start unknown. `thread_pointer` is 0 when it is not known. */
void emulator_start(struct emulator *emulator, const struct registers *registers,
                    uint64_t thread_pointer);
void emulator_set_vectors(struct emulator *emulator, const struct vector_registers *registers);
/* `operation` is the instruction at emulator_pc(). */
enum step_outcome emulator_step(struct emulator *emulator, const struct operation *operation,
                                struct step_effects *step);

uint64_t emulator_pc(const struct emulator *emulator);
void emulator_jump(struct emulator *emulator, uint64_t address);

/* The contents of a slot. General registers are numbered as instructions number them. */
struct slot_value {
    union {
        uint8_t bytes[64];
        uint64_t words[8];
    };
    uint64_t known; /* one bit for each byte; of SLOT_FLAGS, for each bit */
};

void emulator_get(const struct emulator *emulator, unsigned slot, struct slot_value *value);
void emulator_set(struct emulator *emulator, unsigned slot, const struct slot_value *value);

/* Quicker, for a general register. False unless all of it is known. */
bool emulator_get_general(const struct emulator *emulator, unsigned slot, uint64_t *value);
/* The general registers that are wholly known, and the pc. */
void emulator_save(const struct emulator *emulator, struct registers *registers);
/* Where `struct registers` keeps a general slot. */
unsigned slot_register_number(unsigned slot);

struct system_call {
    const char *name; /* NULL when the number is not known, or is not a listed one */
    bool has_size;
    uint64_t size; /* the bytes that it asks to read or write */
};

/* The call that the emulator stopped at. */
struct system_call emulator_system_call(const struct emulator *emulator);
