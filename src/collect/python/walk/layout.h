/* Where each version of CPython keeps what a stack is read from, on a 64-bit machine.
 * tests/programs/python/layout.c checks every number against that version's headers. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PYTHON_OLDEST = 10, /* minor versions of Python 3 */
    PYTHON_NEWEST = 14,
    /* From 3.13 on, _PyRuntime opens with _Py_DebugOffsets, which is no longer than this. */
    PYTHON_PUBLISHED_WORDS = 128,
};

/* These are the same in every version. */
enum {
    OBJECT_SIZE = 16, /* of bytes, of a string, and from 3.11 on of a code object */
    BYTES_DATA = 32,
    STRING_STATE = 32,
    STRING_KIND = 7 << 2, /* bits of the state: the bytes in a character */
    STRING_IS_COMPACT = 1 << 5,
    STRING_IS_ASCII = 1 << 6,
    GIL_HOLDER = 8,
    GIL_LOCKED = 16,
    GIL_CONDITION = 32,
    GIL_END = GIL_CONDITION + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)),
    CHUNK_DATA = 24,
    OWNED_BY_THREAD = 0,
    OWNED_BY_GENERATOR = 1,
};

/* Offsets in the structs that can grow within a minor version. */
struct python_state_layout {
    uint32_t finalizing, first_interpreter;      /* in _PyRuntime */
    uint32_t next_interpreter, first_thread, gc; /* in PyInterpreterState */
    uint32_t gil; /* up to 3.11 it lies in _PyRuntime; later each interpreter points to one */
    uint32_t collecting; /* in the state of the collector */
};

/* A version leaves out the fields that it lacks. */
struct python_layout {
    uint32_t minor;
    struct python_state_layout state;
    struct python_state_layout published; /* which words of _Py_DebugOffsets hold `state` */
    struct {
        uint32_t next, interpreter, frame, cframe, root_cframe, native_id, chunk, chunk_top,
            chunk_end;
    } thread;
    /* Up to 3.12, each call of the evaluator has one of these on the machine's stack. */
    struct {
        uint32_t previous, frame;
    } cframe;
    struct {
        uint32_t previous, code, instruction, owner, is_entry, stack_depth, generator, locals;
    } frame;
    struct {
        uint32_t name, file, first_line, lines, first_traceable, locals, stack_size, instructions;
    } code;
    struct {
        uint32_t ascii_data, compact_data;
    } string;
};

/* `runtime` holds the first words of _PyRuntime. Returns NULL, or why this build cannot be read, as
 * the end of a sentence. */
const char *python_layout_find(uint32_t minor, const uint64_t runtime[PYTHON_PUBLISHED_WORDS],
                               struct python_layout *layout);
