#include "remote/link.h"

#include "base/clock.h"
#include "base/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
    MOST_UNDER_WAY = 1 << 20,
    LONGEST_BODY = 16 << 20, /* more than the arguments of any program */
    FOREGROUND_LOOK_MS = 200,
};

static size_t queue_size(const struct link_queue *queue)
{
    return queue->bytes.size - queue->taken;
}

static void queue_compact(struct link_queue *queue)
{
    if (queue->taken <= queue_size(queue))
        return;
    memmove(queue->bytes.data, queue->bytes.data + queue->taken, queue_size(queue));
    queue->bytes.size -= queue->taken;
    queue->taken = 0;
}

static bool is_transient(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

/* False when the reader is gone. */
static bool queue_write(struct link_queue *queue, int descriptor, size_t most)
{
    ssize_t size =
        write(descriptor, queue->bytes.data + queue->taken, LESSER(queue_size(queue), most));
    if (size < 0)
        return is_transient(size);
    queue->taken += (size_t)size;
    queue_compact(queue);
    return true;
}

struct link link_over(int input, int output)
{
    fcntl(input, F_SETFL, O_NONBLOCK);
    fcntl(output, F_SETFL, O_NONBLOCK);
    struct link link = {.input = input, .output = output};
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        link.streams[i].descriptor = -1;
    return link;
}

static void close_stream(struct link_stream *stream)
{
    auto_close(&stream->descriptor);
    buffer_free(&stream->queued.bytes);
    *stream = (struct link_stream){.descriptor = -1};
}

void link_free(struct link *link)
{
    buffer_free(&link->received.bytes);
    buffer_free(&link->unsent.bytes);
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        close_stream(&link->streams[i]);
}

void link_send(struct link *link, enum link_message_type type, uint32_t value, const void *body,
               size_t size)
{
    const uint32_t header[] = {type, value, (uint32_t)size};
    buffer_append(&link->unsent.bytes, header, sizeof header);
    buffer_append(&link->unsent.bytes, body, size);
}

size_t link_unsent(const struct link *link)
{
    return queue_size(&link->unsent);
}

bool link_has_queued(const struct link *link)
{
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        if (queue_size(&link->streams[i].queued))
            return true;
    return false;
}

static void read_stream(struct link *link, uint32_t number)
{
    struct link_stream *stream = &link->streams[number];
    uint8_t piece[LINK_PIECE];
    ssize_t size = read(stream->descriptor, piece, sizeof piece);
    if (size > 0) {
        stream->under_way += (size_t)size;
        link_send(link, LINK_STREAM_DATA, number, piece, (size_t)size);
    } else if (!is_transient(size)) {
        link_send(link, LINK_STREAM_END, number, NULL, 0);
        close_stream(stream);
    }
}

/* Other processes share these descriptors, so they stay blocking. One that polls as writable takes
 * PIPE_BUF bytes without a wait. */
static void write_stream(struct link *link, uint32_t number)
{
    struct link_stream *stream = &link->streams[number];
    size_t before = queue_size(&stream->queued);
    if (!queue_write(&stream->queued, stream->descriptor, PIPE_BUF)) {
        if (errno != EPIPE)
            perror("dwell: cannot pass on the program's data");
        link_send(link, LINK_STREAM_REFUSED, number, NULL, 0);
        close_stream(stream);
        return;
    }
    uint32_t taken = (uint32_t)(before - queue_size(&stream->queued));
    link_send(link, LINK_STREAM_TAKEN, number, &taken, sizeof taken);
    if (stream->is_ending && !queue_size(&stream->queued))
        close_stream(stream);
}

static void receive(struct link *link)
{
    queue_compact(&link->received);
    struct buffer *bytes = &link->received.bytes;
    ssize_t size = read(link->input, buffer_reserve(bytes, LINK_PIECE), LINK_PIECE);
    if (size > 0) {
        bytes->size += (size_t)size;
        link->heard_at = clock_now();
    } else if (!is_transient(size)) {
        link->is_broken = true;
    }
}

/* To read it would stop this process, though the program may want no input at all. */
static bool is_terminal_of_other_job(int descriptor)
{
    pid_t foreground = tcgetpgrp(descriptor);
    return foreground > 0 && foreground != getpgrp();
}

void link_wait(struct link *link, struct pollfd *others, size_t count, int timeout_ms)
{
    struct pollfd polled[LINK_STREAM_COUNT + 2 + LINK_MOST_POLLED];
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++) {
        const struct link_stream *stream = &link->streams[i];
        bool is_wanted = stream->is_source ? stream->under_way < MOST_UNDER_WAY && !link->is_broken
                                           : queue_size(&stream->queued);
        if (is_wanted && stream->is_source && is_terminal_of_other_job(stream->descriptor)) {
            is_wanted = false;
            timeout_ms = (int)LESSER((unsigned)timeout_ms, FOREGROUND_LOOK_MS);
        }
        polled[i] = (struct pollfd){is_wanted ? stream->descriptor : -1,
                                    stream->is_source ? POLLIN : POLLOUT, 0};
    }
    struct pollfd *input = &polled[LINK_STREAM_COUNT], *output = input + 1, *rest = input + 2;
    *input = (struct pollfd){link->is_broken ? -1 : link->input, POLLIN, 0};
    *output = (struct pollfd){link_unsent(link) ? link->output : -1, POLLOUT, 0};
    for (size_t i = 0; i < count; i++)
        rest[i] = (struct pollfd){others[i].fd, others[i].events, 0};
    poll(polled, LINK_STREAM_COUNT + 2 + count, timeout_ms);
    for (size_t i = 0; i < count; i++)
        others[i] = rest[i];

    for (uint32_t i = 0; i < LINK_STREAM_COUNT; i++)
        if (polled[i].revents && !link->streams[i].is_source)
            write_stream(link, i);
        else if (polled[i].revents && !is_terminal_of_other_job(polled[i].fd))
            read_stream(link, i);
    if (input->revents)
        receive(link);
    /* What the other end sent before it went is still to be read, so this does not end the link. */
    if (output->revents && !queue_write(&link->unsent, link->output, SIZE_MAX))
        link->unsent.taken = link->unsent.bytes.size = 0;
}

/* False for a message that the other dwell cannot have sent. */
static bool take_stream_message(struct link *link, const struct link_message *message)
{
    if (message->value >= LINK_STREAM_COUNT)
        return false;
    struct link_stream *stream = &link->streams[message->value];
    bool is_for_source = message->type == LINK_STREAM_TAKEN || message->type == LINK_STREAM_REFUSED;
    if (stream->descriptor < 0)
        return true;
    if (is_for_source != stream->is_source)
        return false;
    if (message->type == LINK_STREAM_DATA) {
        buffer_append(&stream->queued.bytes, message->body, message->size);
        return queue_size(&stream->queued) <= MOST_UNDER_WAY + LINK_PIECE;
    }
    if (message->type == LINK_STREAM_TAKEN) {
        struct cursor body = cursor_over(message->body, message->size);
        uint32_t taken = cursor_u32(&body);
        stream->under_way -= LESSER(taken, stream->under_way);
    } else if (queue_size(&stream->queued)) {
        stream->is_ending = true;
    } else {
        close_stream(stream);
    }
    return true;
}

static bool break_off(struct link *link)
{
    link->is_broken = true;
    link->received.taken = link->received.bytes.size;
    return false;
}

bool link_next(struct link *link, struct link_message *message)
{
    for (struct link_queue *received = &link->received; queue_size(received);) {
        struct cursor rest =
            cursor_over(received->bytes.data + received->taken, queue_size(received));
        message->type = cursor_u32(&rest);
        message->value = cursor_u32(&rest);
        message->size = cursor_u32(&rest);
        message->body = cursor_bytes(&rest, message->size);
        if (message->type > LINK_EXIT || message->size > LONGEST_BODY)
            return break_off(link);
        if (rest.failed)
            return false;
        received->taken = received->bytes.size - cursor_left(&rest);
        if (message->type > LINK_STREAM_REFUSED)
            return true;
        if (!take_stream_message(link, message))
            return break_off(link);
    }
    return false;
}
