/* A thread that reads the resident size of the recorded processes, and under --heap scans their
 * pages when that size is greater than before. It pushes both as EVENT_CUSTOM. */
#pragma once

#include "base/error.h"
#include "collect/agent/hold.h"
#include "collect/resident/family.h"
#include "process/events/queue.h"

struct watcher_options {
    struct event_queue *queue;
    uint32_t launched;       /* a process that is held before its exec, or 0 */
    bool scans;              /* --heap */
    struct agent_hold *hold; /* or NULL */
    uint64_t window_ns;      /* how much of the run a file will hold; 0: all */
};

struct resident_watcher;

/* The owners of its events. One carries an array of struct resident_news, the other a scan. */
extern const char watcher_sends_news, watcher_sends_scan;

MUST_USE struct error *watcher_start(const struct watcher_options *options,
                                     struct resident_watcher **watcher);
void watcher_add(struct resident_watcher *watcher, uint32_t pid);
void watcher_set_paused(struct resident_watcher *watcher, bool paused);
/* How long the recorder took to divide the last scan. The next waits accordingly. */
void watcher_note_cost(struct resident_watcher *watcher, uint64_t ns);
/* Frees it. `news` gets a last reading, and may be NULL. */
void watcher_stop(struct resident_watcher *watcher, struct resident_news_list *news);
