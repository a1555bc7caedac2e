/* Reads the objects that a frame refers to. A failure sets the walk's `failed`. */
#pragma once

#include "collect/python/walk/walk.h"

uint8_t python_byte(struct python_walk *walk, uint64_t address);
int32_t python_int(struct python_walk *walk, uint64_t address);

/* The next `size` bytes of the snapshot, or NULL. */
uint8_t *python_reserve(struct python_walk *walk, size_t size);
/* Appends a str to the snapshot, in UTF-8 and with a NUL. Returns how many bytes that took. */
uint32_t python_append_string(struct python_walk *walk, uint64_t string);

/* The line of a code object's instruction, counted in units of two bytes. 0 if it has none. */
uint32_t python_line(struct python_walk *walk, uint64_t code, int32_t first_line,
                     int64_t instruction);
