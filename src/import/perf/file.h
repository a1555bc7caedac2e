/* The outer structure of a perf.data file: its events, what it says of the run, and its records. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/string_map.h"
#include "base/vector.h"
#include "process/events/perf_records.h"

/* The types that perf adds to the kernel's. */
enum {
    RECORD_DEFERRED_CHAIN = 22, /* the kernel's own, since Linux 6.19 */
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_END_OF_ROUND = 68,
    RECORD_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
};

struct perf_event {
    struct perf_event_attr attributes;
    char *name; /* NULL when the file gives none */
};

struct perf_build_id {
    uint8_t bytes[20], size;
};

/* A zeroed one is empty. */
struct perf_file {
    const uint8_t *start;
    struct cursor data;
    struct VECTOR(struct perf_event) events;
    struct map event_of_id; /* gives the index */
    struct VECTOR(struct perf_build_id) build_ids;
    struct string_map build_id_of_path; /* an index plus one */
    char *host, *release, *machine;
    struct strings command; /* perf's own */
    uint32_t cores;
    uint64_t last_sample_time;
    bool is_cut, is_folder, is_stat;
};

bool perf_file_recognise(const uint8_t *data, size_t size);
MUST_USE struct error *perf_file_open(struct perf_file *file, const uint8_t *data, size_t size);
void perf_file_free(struct perf_file *file);

/* What a file has in its header, a stream has in records. Other records are ignored. */
MUST_USE struct error *perf_file_learn(struct perf_file *file, struct cursor record);

/* NULL when the record names an event that the file does not describe. */
const struct perf_event *perf_file_event_of(const struct perf_file *file, struct cursor record);
const struct perf_event *perf_file_event_with_id(const struct perf_file *file, uint64_t id);
/* NULL when the file has none for that path. */
const struct perf_build_id *perf_file_build_id(const struct perf_file *file, const char *path);

static inline struct perf_event_header perf_header_of(struct cursor record)
{
    struct perf_event_header header = {0};
    if (cursor_left(&record) >= sizeof header)
        memcpy(&header, record.at, sizeof header);
    return header;
}
