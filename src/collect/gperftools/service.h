/* The recorder's end of libprofiler's socket. The program may have given up rights since it started
 * the recorder, so nothing that it sends after the start is trusted. */
#pragma once

#include "base/error.h"
#include "collect/gperftools/protocol.h"
#include "process/events/queue.h"

#include <pthread.h>

struct profiler_service {
    pid_t pid;
    struct profiler_session session;
    _Atomic uint32_t samples;
    _Atomic uint64_t stopped_at; /* 0 until the program asks for that */
    bool has_started;
    char trouble[1024];

    int asker; /* who waits for the start, or for the stop */
    struct event_queue *queue;
    pthread_t thread;
    int quit;
};

/* An EVENT_CUSTOM that the service owns holds one of these. */
struct profiler_order {
    enum profiler_verb verb;
    int asker;          /* of a flush */
    uint64_t weight_ns; /* of a sample */
    struct thread_state state;
};

/* Waits for the first request. */
MUST_USE struct error *profiler_service_open(struct profiler_service *service);
/* Between these two, a thread answers the program. A stop sends this process SIGTERM. */
MUST_USE struct error *profiler_service_start(struct profiler_service *service,
                                              struct event_queue *queue);
void profiler_service_stop(struct profiler_service *service);
/* Tells the program that its files are whole, or that the start failed. */
void profiler_service_close(struct profiler_service *service);

/* Closes the connection. */
void profiler_service_reply(const struct profiler_service *service, int asker);
