#include "collect/calls/inject/message.h"

#include "base/clock.h"

void count_channel_send(const struct count_channel *channel, uint32_t pid, uint32_t tid,
                        const struct count_message *message, const struct count_slot *calls)
{
    size_t size = message->call_count * sizeof *calls;
    struct event *event = event_new(EVENT_CUSTOM, pid, tid, clock_now(), sizeof *message + size);
    struct count_message *copy = memcpy(event_extra(event), message, sizeof *message);
    if (calls)
        memcpy(copy->calls, calls, size);
    event->custom.owner = channel;
    event->custom.data = copy;
    event->custom.size = sizeof *message + size;
    event_queue_push(channel->queue, event);
}

void count_channel_send_inexact(const struct count_channel *channel, const char *reason)
{
    count_channel_send(channel, 0, 0, &(struct count_message){MESSAGE_INEXACT, .reason = reason},
                       NULL);
}

void count_channel_warn(const struct count_channel *channel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    event_queue_vwarn(channel->queue, format, arguments);
    va_end(arguments);
}
