/* The emulated registers, and the reading and writing of operands. */
#pragma once

#include "emulate/x86/form.h"

enum flag {
    CARRY = 1 << 0,
    PARITY = 1 << 2,
    ZERO = 1 << 6,
    SIGN = 1 << 7,
    DIRECTION = 1 << 10,
    OVERFLOW = 1 << 11,
    STATUS_FLAGS = CARRY | PARITY | ZERO | SIGN | OVERFLOW,
};

struct scalar {
    uint64_t bits;
    bool known;
};

#define UNKNOWN ((struct scalar){0, false})
#define KNOWN(bits) ((struct scalar){bits, true})

struct emulator {
    uint64_t pc; /* while an instruction runs, its end */
    uint64_t general[GENERAL_SLOTS];
    uint8_t known_bytes[GENERAL_SLOTS]; /* from the lowest */
    uint32_t flags, known_flags;
    uint64_t thread_pointer;
    struct overlay *memory;
    struct step_effects *step;
    enum step_outcome outcome;
    struct scalar masks[SLOT_FLAGS - SLOT_MASKS];
    struct slot_value vectors[SLOT_MASKS - SLOT_VECTORS];
};

static inline uint64_t truncated(uint64_t bits, unsigned size)
{
    return bits & low_bits(8 * size);
}

static inline int64_t sign_extended(uint64_t bits, unsigned size)
{
    return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

static inline bool sign_of(uint64_t bits, unsigned size)
{
    return bits >> (8 * size - 1) & 1;
}

static inline struct scalar general_read(const struct emulator *emulator, unsigned slot,
                                         unsigned size)
{
    return (struct scalar){truncated(emulator->general[slot], size),
                           emulator->known_bytes[slot] >= size};
}

static inline void general_write(struct emulator *emulator, unsigned slot, unsigned size,
                                 struct scalar value)
{
    uint64_t kept = size < 4 ? emulator->general[slot] & ~low_bits(8 * size) : 0;
    emulator->general[slot] = kept | truncated(value.bits, size);
    emulator->known_bytes[slot] = !value.known ? 0
                                  : size < 4   ? GREATER(emulator->known_bytes[slot], size)
                                               : 8;
}

/* Of the flags that the instruction writes, those outside `known` become unknown. */
static inline void flags_write(struct emulator *emulator, const struct form *form, uint32_t flags,
                               uint32_t known)
{
    known &= form->flags_written;
    emulator->flags = (emulator->flags & ~known) | (flags & known);
    emulator->known_flags = (emulator->known_flags & ~form->flags_written) | known;
}

static inline struct scalar flag_read(const struct emulator *emulator, enum flag flag)
{
    return (struct scalar){(emulator->flags & flag) != 0, (emulator->known_flags & flag) != 0};
}

/* The sign, zero and parity flags of a result. */
static inline uint32_t flags_of_result(uint64_t bits, unsigned size)
{
    return (sign_of(bits, size) ? SIGN : 0) | (truncated(bits, size) ? 0 : ZERO) |
           (__builtin_parity((uint8_t)bits) ? 0 : PARITY);
}

/* The address of the memory operand. `index` stands for its index register. */
struct scalar address_with_index(const struct emulator *emulator, const struct form *form,
                                 struct scalar index);
struct scalar address_of_operand(const struct emulator *emulator, const struct form *form);

/* These note the access in the step. */
void memory_note(struct emulator *emulator, struct scalar address, unsigned size, bool stores);
uint64_t memory_load(struct emulator *emulator, struct scalar address, void *bytes, unsigned size);
void memory_store(struct emulator *emulator, struct scalar address, const void *bytes,
                  unsigned size, uint64_t known);
struct scalar scalar_load(struct emulator *emulator, struct scalar address, unsigned size);
void scalar_store(struct emulator *emulator, struct scalar address, unsigned size,
                  struct scalar value);

/* Any operand but a vector register. An immediate comes sign-extended to 64 bits. */
struct scalar operand_read(struct emulator *emulator, const struct form *form, unsigned index);
void operand_write(struct emulator *emulator, const struct form *form, unsigned index,
                   struct scalar value);
