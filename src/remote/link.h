/* Messages between the two dwells of `record --ssh`, over one connection that is never waited on.
 *
 * The link also carries the program's three standard streams. Each may have only so many bytes
 * under way, so that one whose reader is slow holds up neither the others, nor a signal, nor the
 * recording. */
#pragma once

#include "base/buffer.h"

#include <poll.h>

enum link_message_type {
    /* Both ways, and dealt with by the link itself. The value is the stream's descriptor. */
    LINK_STREAM_DATA,
    LINK_STREAM_END,
    LINK_STREAM_TAKEN,   /* the body is the number of bytes, as 32 bits */
    LINK_STREAM_REFUSED, /* its reader is gone */

    /* To the host. */
    LINK_RUN,     /* dwell's arguments, each with its NUL; the value says whether 2>&1 holds */
    LINK_SIGNAL,  /* the value is its number */
    LINK_CONTROL, /* the value is an enum control_request */

    /* From the host. For the three about files, see mirror.h. */
    LINK_HEARD,  /* a signal has been passed on */
    LINK_ANSWER, /* to LINK_CONTROL; the value is an enum link_answer */
    LINK_FILE_BEGIN,
    LINK_FILE_DATA,
    LINK_FILE_READY,
    LINK_EXIT, /* the value is dwell's wait status. Nothing follows */
};

enum link_answer {
    ANSWER_DONE,
    ANSWER_FILE,   /* the body is its word: see mirror.h */
    ANSWER_FAILED, /* the body says why */
};

enum {
    LINK_STREAM_COUNT = 3,
    LINK_PIECE = 64 << 10, /* of a stream or a file, in one message */
    LINK_MOST_POLLED = 4,
};

struct link_message {
    uint32_t type, value;
    const uint8_t *body; /* valid until the next link_wait() */
    size_t size;
};

/* Bytes that are added at one end and taken from the other. */
struct link_queue {
    struct buffer bytes;
    size_t taken;
};

struct link_stream {
    int descriptor; /* the link's to close; -1 once the stream has ended */
    bool is_source; /* read here, and written at the other end */
    bool is_ending;
    size_t under_way;         /* of a source */
    struct link_queue queued; /* otherwise */
};

struct link {
    int input, output;
    struct link_queue received, unsent;
    struct link_stream streams[LINK_STREAM_COUNT];
    uint64_t heard_at; /* when bytes last came */
    bool is_broken;    /* nothing more will come, but link_next() may still have messages */
};

/* The descriptors stay the caller's. SIGPIPE must be blocked. */
struct link link_over(int input, int output);
void link_free(struct link *link);

void link_send(struct link *link, enum link_message_type type, uint32_t value, const void *body,
               size_t size);
size_t link_unsent(const struct link *link);
/* Waits until the link, a stream or one of `others` is ready, and moves what can be moved. */
void link_wait(struct link *link, struct pollfd *others, size_t count, int timeout_ms);
/* Takes a message that has arrived and is for the caller. */
bool link_next(struct link *link, struct link_message *message);
/* Whether bytes have arrived that their stream's reader has yet to take. */
bool link_has_queued(const struct link *link);
