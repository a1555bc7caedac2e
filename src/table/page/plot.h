/* A plot is what one of the viewer's pictures needs beyond the rows of a command: the same query,
 * cut to what can be seen. A file page_NAME.c in any folder of analysis/ defines
 * `const struct plot page_NAME`, and the build finds it. Only the page's engine runs it.
 * viewer/src/engine/plots.ts declares the shapes. Times are nanoseconds. */
#pragma once

#include "query/query.h"
#include "table/result.h"

struct plot_request {
    const struct query *query;
    const struct query *base; /* what it is compared with, or NULL */
    const char *name;         /* of the function or the marks */
    const char *path;         /* from the root, as "3.7*200" is 3 and then 7, 200 times */
    long bins, lanes;         /* how finely time is divided, and how many threads are drawn */
    bool upward;              /* towards callers */
    bool by_base;             /* widths are those of the base */
};

struct plot {
    const char *name;
    /* Sets the fields of an empty object. */
    struct error *(*build)(const struct plot_request *request, json_t *answer);
};

struct plot_path VECTOR(uint32_t);
void plot_path(const struct plot_request *request, struct plot_path *path);

/* Equal stretches of time across a picture. */
struct time_bins {
    uint64_t from_ns, to_ns;
    size_t count;
};

/* Over the longest run, or what a part has of it. */
struct time_bins profile_bins(const struct store *store, size_t count);
/* Over the query's --time, or else the same. */
struct time_bins plot_bins(const struct plot_request *request);

/* In bins from the first, and so perhaps outside them. */
static inline double time_bins_place(const struct time_bins *bins, uint64_t time_ns)
{
    return ((double)time_ns - (double)bins->from_ns) * (double)bins->count /
           (double)(bins->to_ns - bins->from_ns);
}

static inline bool time_bins_meet(const struct time_bins *bins, uint64_t start_ns,
                                  uint64_t length_ns)
{
    return start_ns < bins->to_ns && start_ns + GREATER(length_ns, 1) > bins->from_ns;
}

/* Takes the reference over. */
static inline json_t *json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
    return value;
}
