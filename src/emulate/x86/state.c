#include "emulate/x86/state.h"

#include "arch/syscalls.h"

#include <string.h>

struct emulator *emulator_new(struct overlay *memory)
{
    struct emulator *emulator = xcalloc(1, sizeof *emulator);
    emulator->memory = memory;
    return emulator;
}

void emulator_free(struct emulator *emulator)
{
    free(emulator);
}

unsigned slot_register_number(unsigned slot)
{
    static const uint8_t numbers[GENERAL_SLOTS] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    return numbers[slot];
}

bool emulator_get_general(const struct emulator *emulator, unsigned slot, uint64_t *value)
{
    *value = emulator->general[slot];
    return emulator->known_bytes[slot] == 8;
}

void emulator_save(const struct emulator *emulator, struct registers *registers)
{
    *registers = (struct registers){.machine = MACHINE_X86_64};
    for (unsigned slot = 0; slot < GENERAL_SLOTS; slot++)
        if (emulator->known_bytes[slot] == 8)
            registers_set(registers, slot_register_number(slot), emulator->general[slot]);
    registers_set(registers, machine_pc_register(MACHINE_X86_64), emulator->pc);
}

void emulator_start(struct emulator *emulator, const struct registers *registers,
                    uint64_t thread_pointer)
{
    for (unsigned slot = 0; slot < GENERAL_SLOTS; slot++) {
        emulator->general[slot] = registers->value[slot_register_number(slot)];
        emulator->known_bytes[slot] = registers->known >> slot_register_number(slot) & 1 ? 8 : 0;
    }
    for (size_t i = 0; i < LENGTH(emulator->vectors); i++)
        emulator->vectors[i].known = 0;
    memset(emulator->masks, 0, sizeof emulator->masks);
    emulator->pc = registers_pc(registers);
    emulator->flags = (uint32_t)registers->flags;
    emulator->known_flags = registers->flags_known ? STATUS_FLAGS | DIRECTION : 0;
    emulator->thread_pointer = thread_pointer;
}

void emulator_set_vectors(struct emulator *emulator, const struct vector_registers *registers)
{
    for (size_t i = 0; i < LENGTH(emulator->vectors); i++) {
        memcpy(emulator->vectors[i].bytes, registers->vectors[i], sizeof registers->vectors[i]);
        emulator->vectors[i].known = UINT64_MAX;
    }
    for (size_t i = 0; i < LENGTH(emulator->masks); i++)
        emulator->masks[i] = KNOWN(registers->masks[i]);
}

enum step_outcome emulator_step(struct emulator *emulator, const struct operation *operation,
                                struct step_effects *step)
{
    const struct form *form = (const struct form *)operation;
    step->access_count = 0;
    step->has_unknown_address = false;
    if (operation->kind >= OPERATION_SYSTEM_CALL)
        return STEP_STOPPED;
    emulator->step = step;
    emulator->outcome = STEP_DONE;
    emulator->pc += operation->size;
    form->run(emulator, form);
    return emulator->outcome;
}

uint64_t emulator_pc(const struct emulator *emulator)
{
    return emulator->pc;
}

void emulator_jump(struct emulator *emulator, uint64_t address)
{
    emulator->pc = address;
}

void emulator_get(const struct emulator *emulator, unsigned slot, struct slot_value *value)
{
    *value = (struct slot_value){0};
    if (slot < SLOT_VECTORS) {
        value->words[0] = emulator->general[slot];
        value->known = low_bits(emulator->known_bytes[slot]);
    } else if (slot < SLOT_MASKS) {
        *value = emulator->vectors[slot - SLOT_VECTORS];
    } else if (slot < SLOT_FLAGS) {
        value->words[0] = emulator->masks[slot - SLOT_MASKS].bits;
        value->known = emulator->masks[slot - SLOT_MASKS].known ? 0xff : 0;
    } else if (slot == SLOT_FLAGS) {
        value->words[0] = emulator->flags;
        value->known = emulator->known_flags;
    }
}

void emulator_set(struct emulator *emulator, unsigned slot, const struct slot_value *value)
{
    if (slot < SLOT_VECTORS) {
        emulator->general[slot] = value->words[0];
        emulator->known_bytes[slot] = (uint8_t)__builtin_ctzll(~(value->known & 0xff));
    } else if (slot < SLOT_MASKS) {
        emulator->vectors[slot - SLOT_VECTORS] = *value;
    } else if (slot < SLOT_FLAGS) {
        emulator->masks[slot - SLOT_MASKS] =
            (struct scalar){value->words[0], (value->known & 0xff) == 0xff};
    } else if (slot == SLOT_FLAGS) {
        emulator->flags = (uint32_t)value->words[0];
        emulator->known_flags = (uint32_t)value->known & (STATUS_FLAGS | DIRECTION);
    }
}

struct system_call emulator_system_call(const struct emulator *emulator)
{
    struct scalar number = general_read(emulator, RAX, 4), size = general_read(emulator, RDX, 8);
    if (!number.known)
        return (struct system_call){0};
    const char *name = call_classify(MACHINE_X86_64, (long)number.bits).name;
    static const char *const sized[] = {"read",     "write",  "pread64",
                                        "pwrite64", "sendto", "recvfrom"};
    bool has_size = false;
    for (size_t i = 0; name && i < LENGTH(sized); i++)
        has_size |= !strcmp(name, sized[i]);
    return (struct system_call){name, has_size && size.known, size.bits};
}

struct scalar address_with_index(const struct emulator *emulator, const struct form *form,
                                 struct scalar index)
{
    unsigned size = form->short_address ? 4 : 8;
    struct scalar base = form->base == NO_REGISTER ? KNOWN(0)
                         : form->base == BASE_RIP  ? KNOWN(emulator->pc)
                                                   : general_read(emulator, form->base, size);
    uint64_t address =
        truncated(base.bits + index.bits * form->scale + (uint64_t)form->displacement, size);
    bool known = base.known && index.known;
    if (form->thread_local)
        return (struct scalar){address + emulator->thread_pointer,
                               known && emulator->thread_pointer};
    return (struct scalar){address, known};
}

struct scalar address_of_operand(const struct emulator *emulator, const struct form *form)
{
    struct scalar index = form->index == NO_REGISTER    ? KNOWN(0)
                          : form->index < GENERAL_SLOTS ? general_read(emulator, form->index, 8)
                                                        : UNKNOWN;
    return address_with_index(emulator, form, index);
}

void memory_note(struct emulator *emulator, struct scalar address, unsigned size, bool stores)
{
    struct step_effects *step = emulator->step;
    struct access *next = &step->accesses[step->access_count];
    if (!address.known)
        step->has_unknown_address = true;
    else if (stores && step->access_count && next[-1].address == address.bits)
        next[-1].stores = true;
    else if (step->access_count < MOST_ACCESSES) {
        *next = (struct access){address.bits, (uint8_t)size, !stores, stores};
        step->loaded[step->access_count++] = UINT64_MAX;
    }
}

uint64_t memory_load(struct emulator *emulator, struct scalar address, void *bytes, unsigned size)
{
    memory_note(emulator, address, size, false);
    if (!address.known)
        return 0;
    uint64_t known = overlay_load(emulator->memory, address.bits, bytes, size), bits = 0;
    for (unsigned i = 0; i < size; i++)
        bits |= (uint64_t)((const uint8_t *)bytes)[i] << i % 8 * 8;
    if (known == low_bits(size))
        emulator->step->loaded[emulator->step->access_count - 1] = bits;
    return known;
}

void memory_store(struct emulator *emulator, struct scalar address, const void *bytes,
                  unsigned size, uint64_t known)
{
    memory_note(emulator, address, size, true);
    if (address.known)
        overlay_store(emulator->memory, address.bits, bytes, size, known);
}

struct scalar scalar_load(struct emulator *emulator, struct scalar address, unsigned size)
{
    uint64_t bits = 0, known = memory_load(emulator, address, &bits, size);
    return (struct scalar){bits, known == low_bits(size)};
}

void scalar_store(struct emulator *emulator, struct scalar address, unsigned size,
                  struct scalar value)
{
    memory_store(emulator, address, &value.bits, size, value.known ? low_bits(size) : 0);
}

struct scalar operand_read(struct emulator *emulator, const struct form *form, unsigned index)
{
    struct operand operand = form->operands[index];
    switch (operand.type) {
    case OPERAND_GENERAL:
        return general_read(emulator, operand.slot, operand.size);
    case OPERAND_HIGH_BYTE: {
        struct scalar word = general_read(emulator, operand.slot, 2);
        return (struct scalar){word.bits >> 8, word.known};
    }
    case OPERAND_MASK:
        return emulator->masks[operand.slot - SLOT_MASKS];
    case OPERAND_MEMORY:
        return scalar_load(emulator, address_of_operand(emulator, form), LESSER(operand.size, 8));
    case OPERAND_IMMEDIATE:
        return KNOWN((uint64_t)form->immediate);
    default:
        return UNKNOWN;
    }
}

void operand_write(struct emulator *emulator, const struct form *form, unsigned index,
                   struct scalar value)
{
    struct operand operand = form->operands[index];
    if (operand.type == OPERAND_GENERAL) {
        general_write(emulator, operand.slot, operand.size, value);
    } else if (operand.type == OPERAND_HIGH_BYTE) {
        struct scalar low = general_read(emulator, operand.slot, 1);
        general_write(emulator, operand.slot, 2,
                      (struct scalar){low.bits | value.bits << 8, low.known && value.known});
    } else if (operand.type == OPERAND_MASK) {
        emulator->masks[operand.slot - SLOT_MASKS] = value;
    } else if (operand.type == OPERAND_MEMORY) {
        scalar_store(emulator, address_of_operand(emulator, form), LESSER(operand.size, 8), value);
    }
}

void run_unknown(struct emulator *emulator, const struct form *form)
{
    static const struct slot_value unknown;
    struct scalar address = address_of_operand(emulator, form);
    if (form->loads)
        memory_note(emulator, address, form->memory_size, false);
    if (form->stores)
        memory_store(emulator, address, unknown.bytes, form->memory_size, 0);
    for (uint64_t rest = form->operation.writes & low_bits(SLOT_FLAGS); rest; rest &= rest - 1)
        emulator_set(emulator, (unsigned)__builtin_ctzll(rest), &unknown);
    flags_write(emulator, form, 0, 0);
}
