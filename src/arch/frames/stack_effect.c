#include "arch/frames/stack_effect.h"

#include <Zydis/Zydis.h>

struct stack_instruction {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    int64_t word;
};

static const struct stack_value unknown = {BASE_UNKNOWN, 0};

static struct stack_value moved(struct stack_value value, int64_t by)
{
    bool is_pointer = value.base == BASE_SP || value.base == BASE_FP;
    return is_pointer ? (struct stack_value){value.base, value.offset + by} : unknown;
}

/* Any part of either register. */
static struct stack_value *tracked(struct stack_state *state, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole == ZYDIS_REGISTER_RSP   ? &state->sp
           : whole == ZYDIS_REGISTER_RBP ? &state->fp
                                         : NULL;
}

static struct stack_value *whole_register(const struct stack_instruction *decoded,
                                          struct stack_state *state, unsigned index)
{
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    return index < decoded->instruction.operand_count_visible &&
                   operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   operand->size == 8 * decoded->word
               ? tracked(state, operand->reg.value)
               : NULL;
}

static struct stack_value address_of(struct stack_state *state, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
        return unknown;
    const struct stack_value *base = tracked(state, operand->mem.base);
    return base ? moved(*base, operand->mem.disp.value) : unknown;
}

static void store_fp(struct stack_state *state, struct stack_value slot)
{
    if (stack_values_equal(state->fp, (struct stack_value){BASE_FP, 0}) &&
        state->stored_at.base == BASE_UNKNOWN)
        state->stored_at = slot;
}

static void load_fp(struct stack_state *state, struct stack_value slot)
{
    state->loaded_from = slot;
    if (slot.base == BASE_UNKNOWN)
        state->fp = unknown;
    else
        state->fp.base = stack_values_equal(slot, state->stored_at) ? BASE_FP : BASE_LOADED;
    state->fp.offset = 0;
}

/* False for whatever is not one of the ways in which compilers make and drop a frame. */
static bool apply_known(const struct stack_instruction *decoded, struct stack_state *state)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    struct stack_value *first = whole_register(decoded, state, 0);
    const struct stack_value *second = whole_register(decoded, state, 1);
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        state->sp = moved(state->sp, -decoded->word);
        if (first == &state->fp)
            store_fp(state, state->sp);
        return true;
    case ZYDIS_MNEMONIC_POP:
        if (first == &state->fp)
            load_fp(state, state->sp);
        state->sp = first == &state->sp ? unknown : moved(state->sp, decoded->word);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        state->sp = moved(state->fp, decoded->word);
        load_fp(state, moved(state->fp, 0));
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (!first || operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return false;
        *first = moved(*first, (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1) *
                                   (int64_t)(int32_t)operands[1].imm.value.s);
        return true;
    case ZYDIS_MNEMONIC_LEA:
        if (first)
            *first = address_of(state, &operands[1]);
        return first != NULL;
    case ZYDIS_MNEMONIC_MOV:
        if (first && second)
            *first = moved(*second, 0);
        else if (first == &state->fp)
            load_fp(state, address_of(state, &operands[1]));
        else if (second == &state->fp && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
            store_fp(state, address_of(state, &operands[0]));
        else
            return false;
        return true;
    default:
        return false;
    }
}

static void apply(const struct stack_instruction *decoded, struct stack_state *state)
{
    if (apply_known(decoded, state))
        return;
    for (unsigned i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        struct stack_value *value = tracked(state, operand->reg.value);
        if (value)
            *value = unknown;
    }
}

static bool is_linkage_slot(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->mem.index == ZYDIS_REGISTER_NONE &&
           (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_NONE ||
            operand->mem.base == ZYDIS_REGISTER_EBX);
}

/* i386 code learns its own address from mov (%esp), REGISTER; ret. */
static bool is_address_thunk(const struct code_view *code, uint64_t address)
{
    struct cursor bytes = code->bytes_at(code->context, address);
    return code->machine == MACHINE_I386 && (cursor_u32(&bytes) & 0xffffc7ff) == 0xc324048b;
}

static enum control control_of(const struct stack_instruction *decoded, uint64_t target)
{
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_RET:
        return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_RET ? CONTROL_RETURN : CONTROL_STOP;
    case ZYDIS_CATEGORY_CALL:
        return CONTROL_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return target ? CONTROL_BRANCH : CONTROL_NEXT;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return target                                   ? CONTROL_JUMP
               : is_linkage_slot(&decoded->operands[0]) ? CONTROL_RETURN
                                                        : CONTROL_COMPUTED_JUMP;
    default:
        break;
    }
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return CONTROL_STOP;
    case ZYDIS_MNEMONIC_NOP:
        return CONTROL_PADDING;
    default:
        return CONTROL_NEXT;
    }
}

struct control_transfer stack_effect(const struct code_view *code, uint64_t address,
                                     struct stack_state *state)
{
    bool wide = code->machine == MACHINE_X86_64;
    struct stack_instruction decoded = {.word = wide ? 8 : 4};
    struct cursor bytes = code->bytes_at(code->context, address);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if ((!wide && code->machine != MACHINE_I386) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.at, cursor_left(&bytes),
                                             &decoded.instruction, decoded.operands)))
        return (struct control_transfer){CONTROL_STOP, address, 0};

    struct control_transfer transfer = {.next = address + decoded.instruction.length};
    const ZydisDecodedOperand *first = &decoded.operands[0];
    if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative)
        transfer.target = transfer.next + first->imm.value.u;
    transfer.control = control_of(&decoded, transfer.target);
    if (transfer.control == CONTROL_NEXT) {
        apply(&decoded, state);
    } else if (transfer.control == CONTROL_CALL && transfer.target == transfer.next) {
        state->sp = moved(state->sp, -decoded.word);
        transfer.control = CONTROL_NEXT;
    } else if (transfer.control == CONTROL_CALL && is_address_thunk(code, transfer.target)) {
        transfer.control = CONTROL_NEXT;
    }
    return transfer;
}
