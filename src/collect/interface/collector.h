/* A collector adds one kind of data to a recording. It is a set of hooks, which the recorder calls
 * on its main thread, and it sees the recording only as a struct collector_host. Whoever starts a
 * recording lists its collectors: see cli/recording.c. */
#pragma once

#include "collect/interface/host.h"
#include "store/release.h"
#include "store/rows.h"

/* What the recorder made of an event. */
struct event_place {
    thread_id thread;
    stack_id stack; /* of a sample or an off-CPU sample, else 0 */
};

/* Every hook but open() is optional. */
struct collector {
    /* Before the program is launched. Leaving *state NULL declines this run. */
    struct error *(*open)(struct collector_host *host, const void *options, void **state);
    /* The source is open; a launched program has not yet been let go to its exec. */
    struct error *(*start)(void *state);
    /* Every few hundredths of a second, before the events that are due, and once at the end. */
    void (*tick)(void *state);
    /* Each event in time order, after the recorder's own handling. None of the samples that come
     * while paused. */
    void (*event)(void *state, const struct event *event, const struct event_place *place);
    /* After the events that were due, when what they tell is as near to the present as it gets. */
    void (*caught_up)(void *state);
    /* Before a whole write in mid-run (record/sinks/sink.h). Adds what would wait for the end. */
    void (*make_whole)(void *state);
    /* After the last event. Locations that are added here still get their names. */
    void (*finish)(void *state);
    /* Before each write to the file, about twice a second. The stream tables hold the rows since
     * the write before. In the `last` call every location has its name. */
    void (*flush)(void *state, bool last);
    /* After a write, a long recording drops rows from memory: see store/release.h. The first marks
     * those that the collector may yet read, or put in a row. It need not mark a living thread or
     * process. The second follows where ids will be given out again, and drops each mention of a
     * row that is not live. Neither may add a row. */
    void (*keep_rows)(void *state, struct live_rows *live);
    void (*forget_rows)(void *state, const struct live_rows *live);
    void (*close)(void *state);
};

/* `options` are of the type that the collector's header names, and outlive the recording. */
struct collector_use {
    const struct collector *hooks;
    const void *options;
};
