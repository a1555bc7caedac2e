/* Reads the objects that a frame refers to. A failure sets the walk's `failed`, and yields zeros.
 */
#pragma once

#include "collect/python/walk/walk.h"

#include <string.h>

/* The start of a struct, read at once. It holds every field that the layouts name. */
struct python_fields {
    uint8_t bytes[208];
};

void python_fetch(struct python_walk *walk, enum python_memory memory, uint64_t address,
                  void *bytes, size_t size);
int32_t python_int(struct python_walk *walk, uint64_t address);

static inline uint64_t field_word(const struct python_fields *fields, uint32_t offset)
{
    uint64_t value;
    memcpy(&value, fields->bytes + offset, sizeof value);
    return value;
}

static inline int32_t field_int(const struct python_fields *fields, uint32_t offset)
{
    int32_t value;
    memcpy(&value, fields->bytes + offset, sizeof value);
    return value;
}

struct python_code {
    uint64_t name, file, lines; /* the addresses of these objects */
    int32_t first_line;
    /* From 3.11 on. Instructions are counted in units of two bytes. */
    int64_t instructions, first_traceable, frame_slots;
};

struct python_code python_code_at(struct python_walk *walk, uint64_t address);
/* The line of an instruction; 0 if it has none. */
uint32_t python_line(struct python_walk *walk, const struct python_code *code, int64_t instruction);

/* The next `size` bytes of the snapshot, or NULL. */
uint8_t *python_reserve(struct python_walk *walk, size_t size);
/* Appends a str to the snapshot, in UTF-8 and with a NUL. Returns how many bytes that took. */
uint32_t python_append_string(struct python_walk *walk, uint64_t string);
