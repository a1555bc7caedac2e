/* The frames and tasks that a program marked. */
#pragma once

#include "query/query.h"

enum mark_type {
    MARK_FRAME,
    MARK_TASK,
};

/* "frame" or "task". */
const char *mark_type_name(enum mark_type type);

struct mark {
    uint64_t start_ns, length_ns;
    thread_id thread;
    text_id name;
    uint32_t number; /* among those of its name and process, from 1, in order of time */
    uint32_t depth;
    uint64_t self_ns; /* without the tasks nested in it */
};

struct marks VECTOR(struct mark);

/* Appends the marks of one type, by name and then from the shortest to the longest. */
void marks_gather(const struct store *store, enum mark_type type, struct marks *marks);
/* The same without those that --frame or --task, --slowest and the other options leave out. */
void marks_select(const struct query *query, enum mark_type type, struct marks *marks);

/* Neighbours of one name, so from the shortest to the longest. */
struct mark_series {
    const struct mark *items;
    size_t count;
};

/* Start with a zeroed series. False after the last. */
bool marks_next_series(const struct marks *marks, struct mark_series *series);
/* By nearest rank. */
uint64_t mark_series_percentile(struct mark_series series, double percent);
/* The longest `percent` of them, and at least one. */
struct mark_series mark_series_slowest(struct mark_series series, double percent);
/* LLVM's OpenMP runtime reports its regions and barriers as frames. */
bool mark_is_openmp(const struct store *store, const struct mark *mark);
/* The frames that are meant when none is named: the program's own before an OpenMP runtime's, and
 * of those the name that covers the most time. Empty when there are none. */
struct mark_series marks_main_series(const struct store *store, const struct marks *frames);
