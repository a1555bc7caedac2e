#include "collect/calls/inject/news.h"

#include "base/clock.h"

void news_send(const struct news_desk *desk, uint32_t pid, uint32_t tid, const struct news *news,
               const struct tally_slot *calls)
{
    size_t size = news->call_count * sizeof *calls;
    struct event *event = event_new(EVENT_CUSTOM, pid, tid, clock_now(), sizeof *news + size);
    struct news *copy = memcpy(event_extra(event), news, sizeof *news);
    if (calls)
        memcpy(copy->calls, calls, size);
    event->custom.owner = desk;
    event->custom.data = copy;
    event->custom.size = sizeof *news + size;
    event_queue_push(desk->queue, event);
}

void news_send_inexact(const struct news_desk *desk, const char *reason)
{
    news_send(desk, 0, 0, &(struct news){NEWS_INEXACT, .reason = reason}, NULL);
}

void news_warn(const struct news_desk *desk, const char *format, ...)
{
    AUTO(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    event_queue_push(desk->queue,
                     event_new_named(EVENT_WARNING, 0, 0, clock_now(), buffer_text(&text)));
}
