/* From Zydis's description of an instruction to a form. */
#include "emulate/x86/rules.h"
#include "emulate/x86/state.h"

#include <Zydis/Zydis.h>
#include <pthread.h>
#include <string.h>

static const struct mnemonic_rule *rule_of_mnemonic[ZYDIS_MNEMONIC_MAX_VALUE + 1];
static ZydisDecoder decoder;

static void prepare(void)
{
    const struct mnemonic_rule *const lists[] = {
        arithmetic_rules, bit_rules,  control_rules,  vector_move_rules, shuffle_rules,
        packed_rules,     mask_rules, floating_rules, conversion_rules};
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (const struct mnemonic_rule *rule = lists[i]; rule->mnemonic; rule++)
            rule_of_mnemonic[rule->mnemonic] = rule;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

static struct operand register_operand(ZydisRegister name)
{
    uint8_t size = (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8);
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
        return (struct operand){OPERAND_HIGH_BYTE, (uint8_t)(name - ZYDIS_REGISTER_AH), 1};
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return (struct operand){OPERAND_GENERAL, (uint8_t)(whole - ZYDIS_REGISTER_RAX), size};
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (struct operand){OPERAND_VECTOR,
                                (uint8_t)(SLOT_VECTORS + whole - ZYDIS_REGISTER_ZMM0), size};
    if (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7)
        return (struct operand){OPERAND_MASK, (uint8_t)(SLOT_MASKS + name - ZYDIS_REGISTER_K0), 8};
    return (struct operand){OPERAND_OTHER, SLOT_OTHER, size};
}

static uint8_t address_register(ZydisRegister name)
{
    return name == ZYDIS_REGISTER_NONE                                ? NO_REGISTER
           : name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP ? BASE_RIP
                                                                      : register_operand(name).slot;
}

static uint64_t bit_of(uint8_t slot)
{
    return slot < SLOT_COUNT ? SLOT_BIT(slot) : 0;
}

static struct operand add_register(struct form *form, const ZydisDecodedOperand *source)
{
    struct operand operand = register_operand(source->reg.value);
    ZydisRegisterClass class = ZydisRegisterGetClass(source->reg.value);
    if (class == ZYDIS_REGCLASS_FLAGS || class == ZYDIS_REGCLASS_IP)
        return operand;
    bool merges = source->actions & ZYDIS_OPERAND_ACTION_CONDWRITE;
    if (source->actions & ZYDIS_OPERAND_ACTION_MASK_READ || merges)
        form->operation.reads |= SLOT_BIT(operand.slot);
    if (source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        form->operation.writes |= SLOT_BIT(operand.slot);
    if (operand.type == OPERAND_VECTOR) {
        form->width = GREATER(form->width, operand.size);
        form->operation.is_packed |= source->element_count > 1 && source->size >= 128;
    }
    return operand;
}

static struct operand add_memory(struct form *form, const ZydisDecodedOperand *source)
{
    form->base = address_register(source->mem.base);
    form->index = address_register(source->mem.index);
    form->index_width = register_operand(source->mem.index).size;
    form->scale = GREATER(source->mem.scale, 1);
    form->displacement = source->mem.disp.value;
    form->memory_size = (uint8_t)LESSER(source->size / 8, UINT8_MAX);
    if (source->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        form->operation.reads |= bit_of(form->base) | bit_of(form->index);
    } else {
        form->thread_local = source->mem.segment == ZYDIS_REGISTER_FS;
        form->loads = source->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
        form->stores = source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    }
    return (struct operand){OPERAND_MEMORY, 0, form->memory_size};
}

/* Returns whether it has a memory operand that only a rule of its own can follow. */
static bool add_operands(struct form *form, const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operands)
{
    bool has_hidden_memory = false;
    size_t written = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *source = &operands[i];
        bool visible = i < instruction->operand_count_visible;
        struct operand operand = {OPERAND_IMMEDIATE, 0, 8};
        if (source->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
            if (source->reg.value != ZYDIS_REGISTER_K0)
                form->mask = add_register(form, source).slot;
            continue;
        }
        if (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            operand = add_register(form, source);
        } else if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            if (source->mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
                form->operation.touches_memory = true;
                form->operation.address_reads |= bit_of(address_register(source->mem.base)) |
                                                 bit_of(address_register(source->mem.index));
            }
            if (source->mem.segment == ZYDIS_REGISTER_GS)
                form->operation.kind = OPERATION_STOP;
            if (visible)
                operand = add_memory(form, source);
            has_hidden_memory |= !visible;
        } else if (source->imm.is_relative) {
            form->operation.distance = (int32_t)source->imm.value.s;
        } else {
            form->immediate = source->imm.value.s;
        }
        if (visible && written < LENGTH(form->operands)) {
            form->operands[written++] = operand;
            form->count += operand.type != OPERAND_IMMEDIATE;
        }
    }
    return has_hidden_memory;
}

static void add_flags(struct form *form, const ZydisAccessedFlags *flags)
{
    if (!flags)
        return;
    form->flags_written =
        (uint16_t)(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
    if (flags->tested & STATUS_FLAGS)
        form->operation.reads |= SLOT_BIT(SLOT_FLAGS);
    if (form->flags_written & STATUS_FLAGS)
        form->operation.writes |= SLOT_BIT(SLOT_FLAGS);
}

static bool leaves_the_program(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
        return true;
    default:
        return instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED;
    }
}

/* xor, sub and their like of a register with itself depend on nothing. */
static void note_equal_sources(struct form *form, const char *name)
{
    const struct operand *last = &form->operands[GREATER(form->count, 2) - 1];
    form->has_equal_sources =
        form->count >= 2 && last->type != OPERAND_MEMORY && !memcmp(last, last - 1, sizeof *last);
    if (form->has_equal_sources && !form->mask &&
        (strstr(name, "xor") || strstr(name, "xnor") || strstr(name, "pcmpeq") ||
         strstr(name, "psub") || !strcmp(name, "sub")))
        form->operation.reads &= ~SLOT_BIT(last->slot);
}

/* Such as the registers of MMX, whose instructions have the names of SSE's. */
static bool has_other_operand(const struct form *form)
{
    for (size_t i = 0; i < form->count; i++)
        if (form->operands[i].type == OPERAND_OTHER)
            return true;
    return false;
}

/* Such as addsd and cvtsi2ss, whose registers Zydis may describe as whole. */
static bool is_scalar(const char *name)
{
    const char *end = name + strlen(name) - 2;
    bool is_of_integers = name[name[0] == 'v'] == 'p' || strstr(name, "broadcast");
    return !is_of_integers && (!strcmp(end, "ss") || !strcmp(end, "sd"));
}

/* Scalar code copies and clears whole registers too, and sets signs with masks. */
static bool serves_scalars(const struct form *form, const char *name)
{
    bool is_logic = strstr(name, "orp") || strstr(name, "andp") || strstr(name, "andnp");
    return form->width <= 16 &&
           ((form->operation.kind == OPERATION_MOVE && !form->operation.touches_memory) ||
            !(form->operation.reads | form->operation.touches_memory) || is_logic);
}

static void apply_rule(struct form *form, const struct mnemonic_rule *rule)
{
    struct operation *operation = &form->operation;
    form->run = rule->run;
    form->variant = rule->variant;
    form->element = rule->element;
    operation->kind = rule->kind;
    operation->is_indirect = operation_transfers(operation) && form->count > 0;
}

const char *emulator_refusal(enum machine machine)
{
    return machine == MACHINE_X86_64 ? NULL : "only x86-64 code is emulated";
}

struct operation *operation_decode(const uint8_t *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);

    struct form *form = xcalloc(1, sizeof *form);
    struct operation *operation = &form->operation;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands))) {
        *operation = (struct operation){.kind = OPERATION_STOP, .size = 1};
        return operation;
    }
    operation->size = instruction.length;
    form->base = form->index = NO_REGISTER;
    form->run = run_unknown;
    form->mnemonic = (uint16_t)instruction.mnemonic;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return operation;

    form->short_address = instruction.address_width == 32;
    form->clears_upper = instruction.encoding >= ZYDIS_INSTRUCTION_ENCODING_XOP;
    form->zeroes_masked = instruction.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING;
    form->broadcasts = instruction.avx.broadcast.mode && !instruction.avx.broadcast.is_static;
    bool has_hidden_memory = add_operands(form, &instruction, operands);
    add_flags(form, instruction.cpu_flags);
    const char *name = ZydisMnemonicGetString(instruction.mnemonic);
    note_equal_sources(form, name);

    const struct mnemonic_rule *rule = rule_of_mnemonic[instruction.mnemonic];
    bool is_string = instruction.meta.category == ZYDIS_CATEGORY_STRINGOP;
    /* The string instructions movsd and cmpsd have the names of floating-point ones. */
    if (is_string && instruction.mnemonic == ZYDIS_MNEMONIC_MOVSD)
        rule = &string_movsd_rule;
    if ((is_string && instruction.mnemonic == ZYDIS_MNEMONIC_CMPSD) || has_other_operand(form) ||
        instruction.avx.rounding.mode || instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        (has_hidden_memory && form->short_address && is_string))
        rule = NULL;
    if (operation->kind == OPERATION_STOP || form->memory_size > LINE_SIZE ||
        (!rule && (has_hidden_memory || leaves_the_program(&instruction))))
        operation->kind = OPERATION_STOP;
    else if (rule)
        apply_rule(form, rule);

    operation->is_repeated =
        is_string && instruction.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE);
    operation->is_atomic = instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
                           (instruction.mnemonic == ZYDIS_MNEMONIC_XCHG && form->stores);
    if (instruction.mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        operation->writes = VECTOR_SLOT_BITS;
    operation->is_floating = operands[0].element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
                             operands[0].element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
    operation->is_packed = operation->is_packed && !serves_scalars(form, name) && !is_scalar(name);
    operation->vector_bytes = form->width;
    if (form->width)
        operation->element_bytes =
            form->element ? form->element : (uint8_t)LESSER(operands[0].element_size / 8, 8);
    form_estimate_cost(form, name);
    return operation;
}
