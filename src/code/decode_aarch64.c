/* Capstone gives the text. Control flow is read from the encoding, since every instruction has four
 * bytes and Capstone 4 knows neither pointer authentication nor SVE. */
#include "base/system/library.h"
#include "code/decoders.h"

#include <capstone/capstone.h>
#include <pthread.h>
#include <string.h>

#define CAPSTONE_FUNCTIONS(each) each(cs_open) each(cs_malloc) each(cs_disasm_iter)
LAZY_LIBRARY(capstone, SONAME_CAPSTONE, CAPSTONE_FUNCTIONS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static csh handle;
static cs_insn *decoded;

struct error *aarch64_prepare(void)
{
    TRY(capstone_load());
    if (capstone.cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
        return error_new("this Capstone library cannot decode AArch64");
    decoded = capstone.cs_malloc(handle);
    return NULL;
}

static uint32_t bits(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned low, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (bits(word, low, count) ^ sign) - sign;
}

/* Number 31 is the stack pointer or zero, neither of which is followed. */
static uint32_t register_at(uint32_t word, unsigned low)
{
    return 1U << bits(word, low, 5) & 0x7fffffff;
}

static void branch(struct instruction *instruction, enum flow flow, int64_t words)
{
    instruction->flow = flow;
    instruction->target = instruction->address + (uint64_t)(words * 4);
}

static void decode_control(uint32_t word, struct instruction *instruction)
{
    if ((word & 0x7c000000) == 0x14000000) {
        branch(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 0, 26));
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
        branch(instruction, FLOW_BRANCH, signed_bits(word, 5, 19));
    } else if ((word & 0x7e000000) == 0x36000000) {
        branch(instruction, FLOW_BRANCH, signed_bits(word, 5, 14));
    } else if ((word & 0xfe000000) == 0xd6000000) {
        uint32_t kind = bits(word, 21, 3);
        instruction->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_RETURN;
        instruction->reads = register_at(word, 5);
    } else if ((word & 0xffe0001f) == 0xd4200000) {
        instruction->flow = FLOW_TRAP;
    }
    instruction->is_padding = word == 0xd503201f;
}

static void decode_immediate(uint32_t word, struct instruction *instruction)
{
    instruction->writes = register_at(word, 0);
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        uint64_t offset = (uint64_t)(signed_bits(word, 5, 19) * 4) + bits(word, 29, 2);
        instruction->is_page = word >> 31;
        instruction->reference = instruction->is_page
                                     ? (instruction->address & ~UINT64_C(0xfff)) + (offset << 12)
                                     : instruction->address + offset;
    } else if ((word & 0x1f800000) == 0x11000000) { /* add, sub, cmp */
        int64_t value = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
        instruction->reads = register_at(word, 5);
        instruction->is_compare = (word & 0x6000001f) == 0x6000001f;
        instruction->is_add = !instruction->is_compare;
        instruction->immediate = instruction->is_add && bits(word, 30, 1) ? -value : value;
    } else if ((word & 0x1f800000) != 0x12800000) { /* all but mov */
        instruction->reads = register_at(word, 5);
    }
}

static void decode_memory(uint32_t word, struct instruction *instruction)
{
    bool is_vector = bits(word, 26, 1), is_single = (word & 0x38000000) == 0x38000000;
    bool is_literal = (word & 0x3b000000) == 0x18000000;
    instruction->loads = is_literal || bits(word, 22, is_single && !is_vector ? 2 : 1);
    instruction->stores = !instruction->loads;
    instruction->reads = is_literal ? 0 : register_at(word, 5);
    instruction->writes = instruction->loads && !is_vector ? register_at(word, 0) : 0;
    if ((word & 0x3f200c00) == 0x38200800 && instruction->loads) {
        instruction->reads |= register_at(word, 16);
        instruction->indexed_load = (uint8_t)(1 << (word >> 30));
    }
    bool whole = is_single ? bits(word, 23, 1) : word >> 30 == 2;
    if ((word & 0xbf000000) == 0x0c000000)
        instruction->vector_bits = bits(word, 30, 1) ? 128 : 64;
    else if (is_vector && whole && instruction->reads)
        instruction->vector_bits = 128;
}

static void decode_simd(uint32_t word, struct instruction *instruction)
{
    bool copies = (word & 0xbfe0fc00) == 0x0ea01c00,
         sets_constant = (word & 0x9ff80400) == 0x0f000400;
    if (!bits(word, 28, 1) && !copies && !sets_constant)
        instruction->vector_bits = bits(word, 30, 1) ? 128 : 64;
}

/* The caller holds the lock. */
static bool disassemble(const struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    size_t size = 4;
    uint64_t address = instruction->address;
    return capstone.cs_disasm_iter(handle, &bytes, &size, &address, decoded);
}

void aarch64_decode(size_t size, struct instruction *instruction)
{
    uint32_t word = 0;
    instruction->size = (uint8_t)LESSER(size, 4);
    memcpy(&word, instruction->bytes, instruction->size);
    uint32_t group = bits(word, 25, 4);
    if (size < 4 || word >> 16 == 0) {
        instruction->flow = FLOW_INVALID;
        return;
    }
    if (group == 0x2) {
        instruction->vector_bits = VECTOR_SCALABLE;
    } else if ((group & 0xe) == 0x8) {
        decode_immediate(word, instruction);
    } else if ((group & 0xe) == 0xa) {
        decode_control(word, instruction);
    } else if ((group & 0x5) == 0x4) {
        decode_memory(word, instruction);
    } else if ((group & 0x7) == 0x5) {
        instruction->writes = register_at(word, 0);
        instruction->reads = register_at(word, 5) | register_at(word, 16);
    } else if ((group & 0x7) == 0x7) {
        decode_simd(word, instruction);
    }
    pthread_mutex_lock(&lock);
    instruction->operation = disassemble(instruction) ? (uint16_t)decoded->id : 0;
    pthread_mutex_unlock(&lock);
}

void aarch64_print(const struct instruction *instruction, struct buffer *text)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    pthread_mutex_lock(&lock);
    if (disassemble(instruction))
        buffer_printf(text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                      decoded->op_str);
    else
        buffer_printf(text, ".inst 0x%08x", word);
    pthread_mutex_unlock(&lock);
}
