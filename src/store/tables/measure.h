/* What a sample measures: a metric and, for a wait, what was waited for. */
#pragma once

#include "store/tables/metric.h"

enum wait_kind {
    WAIT_NONE,
    WAIT_UNKNOWN,  /* blocked, but never seen; with an `object`, seen but not into */
    WAIT_RUNNABLE, /* waiting for a core */
    WAIT_LOCK,
    WAIT_CONDITION, /* barriers, semaphores and joins too */
    WAIT_SLEEP,
    WAIT_FILE,
    WAIT_PIPE,
    WAIT_SOCKET,
    WAIT_CHILD,
    WAIT_PAGE_FAULT,
    WAIT_POLL, /* on descriptors of several kinds */
    WAIT_STOPPED,
    WAIT_OTHER, /* in the system call that `object` names */
    WAIT_KIND_COUNT,
};

struct measure {
    metric_id metric;
    enum wait_kind wait;
    text_id object;    /* the file, the peer or the lock's symbol, where known */
    uint64_t address;  /* of the futex word, in its process */
    uint64_t endpoint; /* of a pipe, a socket or a set of them; see store/tables/waits/endpoint.h */
    uint32_t awaited; /* the tid of the thread or child that is waited for, or of a mutex's owner */
    bool writes;      /* it waits for room, not for data */
    bool timed_out;   /* the wait's own timeout ended it */
};

TABLE(measure, TABLE_NAMES, FIELD_ROW(metric, metric), FIELD_NUMBER(wait), FIELD_TEXT(object),
      FIELD_NUMBER(address), FIELD_NUMBER(endpoint), FIELD_NUMBER(awaited), FIELD_NUMBER(writes),
      FIELD_NUMBER(timed_out));
