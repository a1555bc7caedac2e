/* The unwinder. Registers, stack bytes and a way to find rules go in, and frames come out. It does
 * no input or output of its own. */
#pragma once

#include "base/vector.h"
#include "unwind/generated.h"
#include "unwind/memory.h"
#include "unwind/table.h"

enum {
    UNWIND_MAX_FRAMES = 1 << 20
};

/* One executable mapping. */
struct code_region {
    struct address_range range;
    uint64_t bias;
    struct unwind_table *table;        /* for a file that could be read */
    struct generated_rules *generated; /* for generated code that `code_reader` can read */
    uint32_t tag;                      /* the caller's own, which is copied to the frames */
};

struct unwind_target {
    struct stack_memory memory;
    struct code_reader code_reader;
    bool (*find_code)(void *context, uint64_t address, struct code_region *region);
    /* May be NULL. Takes a frame that stopped in relocated code back to where that came from. */
    void (*undo_relocation)(void *context, struct registers *registers);
    void *context;
};

struct unwind_frame {
    uint64_t address; /* less the bias, and less one for a return address */
    uint64_t sp;      /* 0 when it is not known */
    uint32_t tag;     /* 0 for a leaf that lies in no region */
    bool is_return;
};

enum unwind_end {
    UNWIND_WHOLE,
    UNWIND_OUT_OF_STACK, /* a longer copy of the stack would have led further */
    UNWIND_NO_RULE,
    UNWIND_STACK_SWITCH, /* the callers are on another stack, which only a runtime can find */
};

/* A zeroed one is ready. One is meant to serve many walks. */
struct unwind_result {
    struct VECTOR(struct unwind_frame) frames; /* the leaf first */
    enum unwind_end end;
    size_t certain; /* the frames from this one on were deduced, not read */
};

/* The program counter must be known. */
void unwind_walk(const struct unwind_target *target, const struct registers *registers,
                 struct unwind_result *result);
/* The same from the rules that are compiled already, or else false. It reads no file and changes no
 * table, so several threads may do this at once. */
bool unwind_walk_known(const struct unwind_target *target, const struct registers *registers,
                       struct unwind_result *result);
/* For a program counter that is a return address. This walk may give no frame at all. */
void unwind_walk_callers(const struct unwind_target *target, const struct registers *registers,
                         struct unwind_result *result);
void unwind_result_free(struct unwind_result *result);
