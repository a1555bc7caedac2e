#include "emulate/x86/vectors.h"

struct scalar write_mask(const struct emulator *emulator, const struct form *form)
{
    return form->mask ? emulator->masks[form->mask - SLOT_MASKS] : KNOWN(UINT64_MAX);
}

struct slot_value vector_read(struct emulator *emulator, const struct form *form, unsigned index)
{
    struct operand operand = form->operands[index];
    if (operand.type == OPERAND_VECTOR)
        return emulator->vectors[operand.slot - SLOT_VECTORS];
    struct slot_value value = vector_of_zeros();
    if (operand.type != OPERAND_MEMORY) {
        element_write(&value, 0, 8, operand_read(emulator, form, index));
        return value;
    }
    value.known =
        ~low_bits(operand.size) |
        memory_load(emulator, address_of_operand(emulator, form), value.bytes, operand.size);
    for (unsigned at = operand.size; form->broadcasts && at < sizeof value.bytes; at *= 2)
        bytes_copy(&value, at, &value, 0, at);
    return value;
}

struct slot_value first_source(struct emulator *emulator, const struct form *form)
{
    return vector_read(emulator, form, form->count - 2);
}

struct slot_value second_source(struct emulator *emulator, const struct form *form)
{
    return vector_read(emulator, form, form->count - 1);
}

static void masked_store(struct emulator *emulator, const struct form *form,
                         const struct slot_value *value, unsigned element)
{
    struct scalar address = address_of_operand(emulator, form), mask = write_mask(emulator, form);
    unsigned size = form->operands[0].size;
    if (!form->mask || !mask.known || !address.known) {
        memory_store(emulator, address, value->bytes, size, mask.known ? value->known : 0);
        return;
    }
    uint64_t chosen = mask.bits & low_bits(size / element);
    if (chosen)
        memory_note(emulator, address, (unsigned)(64 - __builtin_clzll(chosen)) * element, true);
    for (; chosen; chosen &= chosen - 1) {
        unsigned at = (unsigned)__builtin_ctzll(chosen) * element;
        overlay_store(emulator->memory, address.bits + at, value->bytes + at, element,
                      value->known >> at);
    }
}

void vector_write(struct emulator *emulator, const struct form *form,
                  const struct slot_value *value, unsigned element)
{
    struct operand operand = form->operands[0];
    if (operand.type == OPERAND_MEMORY) {
        masked_store(emulator, form, value, element);
        return;
    }
    if (operand.type != OPERAND_VECTOR) {
        operand_write(emulator, form, 0, element_read(value, 0, operand.size));
        return;
    }
    struct slot_value *target = &emulator->vectors[operand.slot - SLOT_VECTORS];
    struct slot_value result = form->clears_upper ? vector_of_zeros() : *target;
    bytes_copy(&result, 0, value, 0, operand.size);
    struct scalar mask = write_mask(emulator, form);
    for (unsigned i = 0; form->mask && i < operand.size / element; i++) {
        if (!mask.known)
            element_write(&result, i, element, UNKNOWN);
        else if (!(mask.bits >> i & 1))
            element_write(&result, i, element,
                          form->zeroes_masked ? KNOWN(0) : element_read(target, i, element));
    }
    *target = result;
}

struct scalar vector_signs(const struct slot_value *vector, unsigned element, unsigned width)
{
    struct scalar signs = KNOWN(0);
    for (unsigned i = 0, last = element - 1; last < width; i++, last += element) {
        signs.bits |= (uint64_t)(vector->bytes[last] >> 7) << i;
        signs.known &= vector->known >> last & 1;
    }
    return signs;
}

void comparison_write(struct emulator *emulator, const struct form *form,
                      const struct slot_value *truths)
{
    if (form->operands[0].type != OPERAND_MASK) {
        vector_write(emulator, form, truths, form->element);
        return;
    }
    struct scalar signs = vector_signs(truths, form->element, form->width);
    struct scalar mask = write_mask(emulator, form);
    operand_write(emulator, form, 0,
                  (struct scalar){signs.bits & mask.bits, signs.known && mask.known});
}
