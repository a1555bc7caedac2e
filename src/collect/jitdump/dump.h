/* A jitdump file, in which a runtime logs each function that it compiles or moves, with the time,
 * the code and the lines. Linux's tools/perf/Documentation has the specification. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "process/address_space.h"

enum {
    JIT_CODE_KEPT = 64
};

struct jit_line {
    uint32_t offset; /* of its first instruction */
    uint32_t number;
    const char *file;
};

struct jit_lines VECTOR(struct jit_line);

struct compiled_code {
    char *name;
    uint32_t size;
    uint8_t head[JIT_CODE_KEPT]; /* its first bytes */
    struct jit_lines lines;      /* by offset */
};

/* A function at one address, from a time on. */
struct jit_placement {
    uint64_t time, address;
    const struct compiled_code *code;
};

/* A zeroed one is ready for the start of a file. */
struct jitdump {
    bool has_header, is_of_v8;
    bool has_clock;     /* its times are CLOCK_MONOTONIC's */
    uint64_t last_time; /* all that happened before this has been read */
    struct VECTOR(struct compiled_code *) functions;
    struct map by_index, placements_by_page;
    struct map line_records; /* by the address of code whose own record is yet to come */
    struct strings files;
    size_t placed, placed_then; /* how many placements there are, and were left by forgetting */
};

/* Reads the whole records at the cursor, and leaves it at the first that is incomplete. After an
 * error, the records before it still hold. */
MUST_USE struct error *jitdump_read(struct jitdump *dump, struct cursor *bytes);
void jitdump_free(struct jitdump *dump);
/* Drops the code that was overwritten before `time`, and what lies in no mapping of `space`, which
 * may be NULL. */
void jitdump_forget(struct jitdump *dump, uint64_t time, const struct address_space *space);

/* What lay at an address at a time. Its `code` is NULL where that is not known. */
struct jit_placement jitdump_find(const struct jitdump *dump, uint64_t address, uint64_t time);
/* NULL where there is none. */
const struct jit_line *jit_line_at(const struct compiled_code *code, uint64_t offset);
