/* Reads the text that Callgrind and Cachegrind write, as a series of records. */
#pragma once

#include "base/error.h"
#include "store/store.h"

enum {
    CALLGRIND_MOST_EVENTS = 64
};

/* In dwell's own files, the description that says that `calls=` are not all true counts. */
#define CALLGRIND_INEXACT_CALLS "Call counts"

/* Texts are those of the store that the file is read with, and 0 where it does not know them. */
struct callgrind_place {
    text_id object, function, function_file, file;
    uint64_t address, line;
};

enum callgrind_kind {
    CALLGRIND_COST,
    CALLGRIND_CALL, /* its costs include the callee's callees */
    CALLGRIND_JUMP,
};

/* What the lines so far have said of the file. */
struct callgrind_header {
    text_id creator, command;
    uint64_t pid, thread;
    text_id events[CALLGRIND_MOST_EVENTS];
    size_t event_count;
    struct VECTOR(text_id) descriptions;
    bool has_totals, totals_differ;
};

struct callgrind_record {
    enum callgrind_kind kind;
    const struct callgrind_header *header;
    struct callgrind_place from, to;
    uint64_t count; /* of calls, or of jumps taken */
    double costs[CALLGRIND_MOST_EVENTS];
};

struct callgrind_reader {
    struct store *names;
    void (*take)(void *context, const struct callgrind_record *record);
    void *context;
    struct callgrind_header header;
};

bool callgrind_recognise(const void *data, size_t size);
/* An error gives the line. */
MUST_USE struct error *callgrind_read(struct callgrind_reader *reader, const void *data,
                                      size_t size);
void callgrind_reader_free(struct callgrind_reader *reader);
