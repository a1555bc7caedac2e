#include "base/text/lines.h"
#include "code/decoders.h"

#include <Zydis/Zydis.h>
#include <pthread.h>

static ZydisDecoder decoder_64, decoder_32;
static ZydisFormatter formatter;

struct zydis_instruction {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static void set_up(void)
{
    static const ZyanUPointer style[][2] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
    };
    ZydisDecoderInit(&decoder_64, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderInit(&decoder_32, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < LENGTH(style); i++)
        ZydisFormatterSetProperty(&formatter, (ZydisFormatterProperty)style[i][0], style[i][1]);
}

struct error *x86_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return NULL;
}

static bool decode(enum machine machine, const uint8_t *bytes, size_t size,
                   struct zydis_instruction *decoded)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(machine == MACHINE_I386 ? &decoder_32 : &decoder_64,
                                               bytes, size, &decoded->head, decoded->operands));
}

static enum flow flow_of(const ZydisDecodedInstruction *head)
{
    switch (head->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
        return FLOW_NEXT;
    default:
        break;
    }
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_NEXT;
    }
}

static uint32_t register_bit(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? 1U << (whole - ZYDIS_REGISTER_RAX)
               : 0;
}

static uint16_t vector_register_bits(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_XMM31   ? 128
           : name >= ZYDIS_REGISTER_YMM0 && name <= ZYDIS_REGISTER_YMM31 ? 256
           : name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM31 ? 512
                                                                         : 0;
}

/* Scalar code lives in the same 128-bit registers, and copies, clears, masks and spills them
 * whole. */
static bool serves_scalars(const struct zydis_instruction *decoded, bool uses_array)
{
    static const char *const masking[] = {"and", "or", "xor", "pand", "por", "pxor", "blend"};
    const char *name = ZydisMnemonicGetString(decoded->head.mnemonic);
    name += *name == 'v';
    if (*name != 'p' && (text_ends_with(name, "ss") || text_ends_with(name, "sd") ||
                         strstr(name, "ss2") || strstr(name, "sd2")))
        return true;
    if (!strcmp(name, "movd") || !strcmp(name, "movq"))
        return true;
    bool copies = text_starts_with(name, "mov");
    for (size_t i = 0; i < LENGTH(masking); i++)
        copies |= text_starts_with(name, masking[i]);
    return copies && !uses_array;
}

static void read_memory_operand(const struct zydis_instruction *decoded,
                                const ZydisDecodedOperand *operand, struct instruction *instruction)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    bool thread_local =
        memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
    instruction->reads |= register_bit(memory->base) | register_bit(memory->index);
    if (memory->base == ZYDIS_REGISTER_RIP)
        instruction->reference = instruction_end(instruction) + (uint64_t)memory->disp.value;
    else if (!memory->base && !thread_local && memory->disp.value > 0)
        instruction->reference = (uint64_t)memory->disp.value;
    instruction->below_stack |= memory->base == ZYDIS_REGISTER_RSP && memory->disp.value < 0;
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN || instruction->flow == FLOW_RETURN)
        return;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && instruction->flow == FLOW_CALL)
        return;
    instruction->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    instruction->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (memory->index && instruction->loads)
        instruction->indexed_load = (uint8_t)LESSER(operand->size, decoded->head.address_width) / 8;
}

static void read_immediate(const struct zydis_instruction *decoded,
                           const ZydisDecodedOperand *operand, struct instruction *instruction)
{
    ZydisMnemonic mnemonic = decoded->head.mnemonic;
    if (operand->imm.is_relative) {
        ZydisCalcAbsoluteAddress(&decoded->head, operand, instruction->address,
                                 &instruction->target);
        return;
    }
    instruction->immediate =
        mnemonic == ZYDIS_MNEMONIC_SUB ? (int64_t)-operand->imm.value.u : operand->imm.value.s;
    instruction->is_compare = mnemonic == ZYDIS_MNEMONIC_CMP;
    instruction->is_add = mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB;
}

static void read_operands(const struct zydis_instruction *decoded, struct instruction *instruction)
{
    uint16_t vector_bits = 0;
    bool uses_array = false;
    for (size_t i = 0; i < decoded->head.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            uint32_t bit = register_bit(operand->reg.value);
            instruction->reads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
            instruction->writes |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bit : 0;
            if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
                vector_bits = GREATER(vector_bits, vector_register_bits(operand->reg.value));
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            read_memory_operand(decoded, operand, instruction);
            ZydisRegister base = operand->mem.base;
            uses_array |= operand->mem.index || (register_bit(base) && base != ZYDIS_REGISTER_RSP &&
                                                 base != ZYDIS_REGISTER_ESP);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            read_immediate(decoded, operand, instruction);
        }
    }
    if (vector_bits > 128 || (vector_bits && !serves_scalars(decoded, uses_array)))
        instruction->vector_bits = vector_bits;
}

void x86_decode(enum machine machine, size_t size, struct instruction *instruction)
{
    struct zydis_instruction decoded;
    if (!decode(machine, instruction->bytes, size, &decoded)) {
        instruction->size = 1;
        instruction->flow = FLOW_INVALID;
        return;
    }
    const ZydisDecodedInstruction *head = &decoded.head;
    instruction->size = head->length;
    instruction->operation = (uint16_t)head->mnemonic;
    instruction->flow = flow_of(head);
    instruction->is_padding =
        head->mnemonic == ZYDIS_MNEMONIC_NOP || head->mnemonic == ZYDIS_MNEMONIC_INT3;
    if (instruction->is_padding)
        return;
    instruction->is_repeated = (head->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                                    ZYDIS_ATTRIB_HAS_REPNE)) != 0;
    if (head->cpu_flags) {
        const ZydisAccessedFlagsMask status = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF |
                                              ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |
                                              ZYDIS_CPUFLAG_OF;
        instruction->reads_flags = (head->cpu_flags->tested & status) != 0;
        instruction->writes_flags = (head->cpu_flags->modified & status) != 0;
    }
    read_operands(&decoded, instruction);
}

void x86_print(enum machine machine, const struct instruction *instruction, struct buffer *text)
{
    struct zydis_instruction decoded;
    char line[256];
    if (decode(machine, instruction->bytes, instruction->size, &decoded) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.head, decoded.operands,
                                                     decoded.head.operand_count_visible, line,
                                                     sizeof line, instruction->address, NULL)))
        buffer_append_text(text, instruction->is_padding && *line != 'i' ? "nop" : line);
}

struct x86_layout x86_layout_of(const struct instruction *instruction)
{
    struct zydis_instruction decoded;
    if (!decode(MACHINE_X86_64, instruction->bytes, instruction->size, &decoded))
        return (struct x86_layout){0};
    const ZydisDecodedInstruction *head = &decoded.head;
    struct x86_layout layout = {
        .modrm = head->attributes & ZYDIS_ATTRIB_HAS_MODRM ? head->raw.modrm.offset : 0,
        .rex =
            head->attributes & ZYDIS_ATTRIB_HAS_REX ? instruction->bytes[head->raw.rex.offset] : 0,
        .opcode = head->opcode,
        .uses_segment =
            (head->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)) != 0,
        .short_addresses = head->address_width != 64,
    };
    for (size_t i = 0; i < head->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
            layout.relative = head->raw.disp.offset;
        layout.uses_stack_pointer |= operand->mem.base == ZYDIS_REGISTER_RSP;
    }
    return layout;
}
