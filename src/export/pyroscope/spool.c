#include "export/pyroscope/spool.h"

#include "base/random.h"
#include "export/pprof.h"
#include "query/heap/history.h"
#include "query/heap/metrics.h"

#define FIRST_BACKOFF_NS (250 * MILLISECOND)
#define LONGEST_BACKOFF_NS (60 * SECOND)

/* By default the server takes 4 MB a second in bursts of 2 MB, counted before compression. So a
 * profile past 2 MB would never get through, although one may hold 4 MiB. */
enum {
    PROFILE_BYTES = 1 << 20,
    PROFILE_SAMPLES = 16000,
    STACK_FRAMES = 1000,
    BYTES_A_SECOND = 3000000,
    MOST_LONE_REFUSALS = 3,
};

static void remove_oldest(struct spool *spool)
{
    struct upload *oldest = spool->uploads.items;
    spool->bytes -= oldest->body.size;
    buffer_free(&oldest->body);
    memmove(oldest, oldest + 1, --spool->uploads.count * sizeof *oldest);
}

struct addition {
    struct spool *spool;
    uint64_t from_unix_ns, until_unix_ns;
};

static struct error *add_profile(void *context, const struct buffer *profile)
{
    const struct addition *addition = context;
    struct spool *spool = addition->spool;
    struct buffer body = {xmemdup(profile->data, profile->size), profile->size, profile->size};
    vector_push(&spool->uploads,
                (struct upload){body, addition->from_unix_ns, addition->until_unix_ns,
                                .sent_before = spool->sent});
    spool->bytes += body.size;
    for (; spool->most_bytes && spool->bytes > spool->most_bytes; spool->dropped++)
        remove_oldest(spool);
    return NULL;
}

struct error *spool_add(struct spool *spool, const struct query *query, uint64_t from_unix_ns,
                        uint64_t until_unix_ns)
{
    struct pprof_limits limits = {PROFILE_SAMPLES, PROFILE_BYTES, STACK_FRAMES, PPROF_ONE_METRIC,
                                  from_unix_ns};
    struct addition addition = {spool, from_unix_ns, until_unix_ns};
    TRY(pprof_encode(query, &limits, add_profile, &addition));
    if (query->options.metric)
        return NULL;
    /* Apart, because a sample type such as "wall" or "alloc_space" renames its whole profile. */
    struct query other = *query;
    if (query_find_metric(query, METRIC_WALL, &other.metric))
        TRY(pprof_encode(&other, &limits, add_profile, &addition));
    if (!store_has_heap(query->store))
        return NULL;
    other = query_with_heap(query);
    query_find_metric(&other, METRIC_LIVE, &other.metric);
    limits.metrics = PPROF_HEAP;
    return pprof_encode(&other, &limits, add_profile, &addition);
}

/* gzip ends with it. */
static uint64_t unpacked_size(const struct buffer *body)
{
    uint32_t size;
    memcpy(&size, body->data + body->size - sizeof size, sizeof size);
    return size;
}

/* Lets the others go first. Only their fate tells a bad profile from a server that is down. Returns
 * false when it is the profile. */
static bool try_after_the_others(struct spool *spool)
{
    struct upload *uploads = spool->uploads.items, first = *uploads;
    first.lone_refusals += spool->sent > first.sent_before;
    first.sent_before = spool->sent;
    if (first.lone_refusals == MOST_LONE_REFUSALS)
        return false;
    memmove(uploads, uploads + 1, (spool->uploads.count - 1) * sizeof *uploads);
    *vector_last(&spool->uploads) = first;
    return true;
}

void spool_send(struct spool *spool)
{
    const struct upload *upload = spool->uploads.items;
    if (upload->from_unix_ns + PYROSCOPE_OLDEST_NS < clock_read(CLOCK_REALTIME)) {
        spool->dropped++;
        remove_oldest(spool);
        return;
    }
    struct upload_outcome outcome = pyroscope_send(spool->server, upload, &spool->deadline);
    error_free(spool->fault);
    spool->fault = outcome.error;
    if (outcome.error && outcome.may_retry &&
        (!outcome.may_be_invalid || try_after_the_others(spool))) {
        spool->backoff_ns =
            LESSER(GREATER(2 * spool->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
        /* At random, so that a fleet does not come back all at once. */
        struct random random = random_fresh();
        spool->next_try = clock_now() + GREATER(spool->backoff_ns, outcome.retry_after_ns) +
                          random_below(&random, spool->backoff_ns / 2);
        return;
    }
    ++*(outcome.error ? &spool->refused : &spool->sent);
    spool->backoff_ns = 0;
    spool->next_try = clock_now() + unpacked_size(&upload->body) * SECOND / BYTES_A_SECOND;
    remove_oldest(spool);
}

void spool_drain(struct spool *spool, bool stop_at_refusal)
{
    while (spool->uploads.count && GREATER(spool->next_try, clock_now()) <= spool->deadline &&
           !(stop_at_refusal && spool->refused)) {
        struct timespec until = clock_timespec(spool->next_try);
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0)
            spool_send(spool);
    }
}

void spool_free(struct spool *spool)
{
    vector_for_each (upload, &spool->uploads)
        buffer_free(&upload->body);
    vector_free(&spool->uploads);
    error_free(spool->fault);
    pyroscope_close(spool->server);
}
