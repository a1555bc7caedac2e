/* Probes machine code and memory that a test makes, as the recorder probes a program. */
#pragma once

#include "collect/probe/trace_summary.h"
#include "collect/probe/vectors.h"
#include "emulate/model/flow.h"
#include "emulate/model/predictor.h"

#include <string.h>

enum {
    CODE = 0x1000,
    DATA = 0x10000000,
    MEGABYTE = 1 << 20,
};

/* As instructions number them. */
enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI
};

struct rig {
    const char *code;
    size_t code_size;
    uint64_t (*word_at)(uint64_t address);
    struct registers registers;
    struct overlay *memory;
    struct emulator *emulator;
    struct instruction_cache instructions;
    struct trace trace;
    struct footprint footprint;
    struct caches caches;
    struct predictor predictor;
    struct random random;
};

static inline struct cursor code_at(void *context, uint64_t address, bool *in_library)
{
    const struct rig *rig = context;
    size_t at = LESSER(address - CODE, rig->code_size);
    *in_library = false;
    return cursor_over(rig->code + at, rig->code_size - at);
}

static inline bool read_words(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct rig *rig = context;
    for (size_t at = 0; rig->word_at && at < size; at += 8)
        memcpy((char *)bytes + at, &(uint64_t){rig->word_at(address + at)}, LESSER(size - at, 8));
    return rig->word_at;
}

#define RIG_NEW(bytes, word_at) rig_new(bytes, sizeof(bytes) - 1, word_at)
#define RIG(bytes, word_at) AUTO(rig_free) struct rig *rig = RIG_NEW(bytes, word_at)

static inline struct rig *rig_new(const char *code, size_t size, uint64_t (*word_at)(uint64_t))
{
    struct rig *rig = xcalloc(1, sizeof *rig);
    rig->code = code;
    rig->code_size = size;
    rig->word_at = word_at;
    rig->registers.machine = MACHINE_X86_64;
    registers_set(&rig->registers, machine_pc_register(MACHINE_X86_64), CODE);
    rig->caches.speed = USUAL_CORE_SPEED;
    rig->memory = overlay_new();
    rig->emulator = emulator_new(rig->memory);
    rig->instructions = (struct instruction_cache){.code_at = code_at, .context = rig};
    return rig;
}

static inline void rig_free(struct rig **rig)
{
    emulator_free((*rig)->emulator);
    overlay_free((*rig)->memory);
    instruction_cache_free(&(*rig)->instructions);
    trace_free(&(*rig)->trace);
    caches_free(&(*rig)->caches);
    free(*rig);
}

static inline void set(struct rig *rig, unsigned slot, uint64_t value)
{
    registers_set(&rig->registers, slot_register_number(slot), value);
}

static inline struct trace_summary probe(struct rig *rig, uint32_t length)
{
    struct address_range function = {CODE, CODE + rig->code_size};
    overlay_start(rig->memory, &(struct overlay_source){
                                   .read = read_words, .context = rig, .most_reads = UINT32_MAX});
    vectors_recover(rig->emulator, &rig->instructions, function, &rig->registers, 0);
    trace_run(&rig->trace, rig->emulator, rig->memory,
              &(struct trace_request){&rig->instructions, function, length, &rig->random});
    caches_place(&rig->caches, &rig->trace, &rig->footprint, 0);
    flow_follow(&rig->trace);
    predictor_run(&rig->predictor, &rig->trace);
    return trace_summarise(&rig->trace, function, &rig->caches, false);
}

/* The last of many probes, each with a register somewhere in so many bytes of data. */
static inline struct probe probe_around(struct rig *rig, unsigned slot, uint64_t bytes,
                                        uint64_t alignment)
{
    struct trace_summary summary = {0};
    for (unsigned i = 0; i < 40; i++) {
        set(rig, slot, DATA + random_below(&rig->random, bytes / alignment) * alignment);
        summary = probe(rig, 1600);
    }
    summary.row.working_set = footprint_bytes(&rig->footprint);
    return summary.row;
}

static inline uint64_t noise(uint64_t address)
{
    return hash_mix(0, address);
}
