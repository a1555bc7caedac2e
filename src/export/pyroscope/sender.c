#include "export/pyroscope/sender.h"

#include "base/system/thread.h"
#include "export/pyroscope/spool.h"

#define LAST_TRIES_NS (3 * SECOND)

enum {
    SPOOL_BYTES = 32 << 20,
    MOST_WINDOWS = 64, /* that wait to be encoded while one request hangs */
};

struct sender {
    struct spool spool; /* belongs to the thread while it runs */
    pthread_t thread;
    bool started, failing;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct VECTOR(struct store *) windows;
    size_t windows_dropped;
    bool closing;
};

struct error *sender_open(const char *url, const char *name, struct sender **result)
{
    struct pyroscope *server;
    TRY(pyroscope_open(url, name, &server));
    struct sender *sender = *result = xcalloc(1, sizeof *sender);
    sender->spool.server = server;
    sender->spool.most_bytes = SPOOL_BYTES;
    sender->spool.deadline = UINT64_MAX;
    pthread_mutex_init(&sender->mutex, NULL);
    pthread_cond_init(&sender->changed, NULL);
    return NULL;
}

static struct error *encode(struct spool *spool, struct store *window)
{
    AUTO(profile_free) struct profile profile = {0};
    AUTO(query_close) struct query query = {0};
    TRY(profile_adopt(&profile, window));
    TRY(query_open(&query, &profile, NULL));
    const struct run *run = run_at(window, 1);
    return spool_add(spool, &query, run->started_unix_ns, run->started_unix_ns + run->wall_ns);
}

static void send_one(struct sender *sender)
{
    struct spool *spool = &sender->spool;
    spool_send(spool);
    if (spool->fault && !sender->failing)
        fprintf(stderr, "dwell: push: %s. Recording goes on.\n", spool->fault->message);
    else if (!spool->fault && sender->failing)
        fputs("dwell: push: the server takes profiles again.\n", stderr);
    sender->failing = spool->fault;
}

/* Waits for something to do. Returns a window, or NULL when it is time to send or to end. */
static struct store *await_work(struct sender *sender, bool *closing)
{
    const struct spool *spool = &sender->spool;
    pthread_mutex_lock(&sender->mutex);
    while (!sender->windows.count && !sender->closing &&
           !(spool->uploads.count && clock_now() >= spool->next_try)) {
        struct timespec until = clock_timespec(spool->next_try);
        if (spool->uploads.count)
            pthread_cond_clockwait(&sender->changed, &sender->mutex, CLOCK_MONOTONIC, &until);
        else
            pthread_cond_wait(&sender->changed, &sender->mutex);
    }
    struct store **first = sender->windows.items, *window = sender->windows.count ? *first : NULL;
    if (window)
        memmove(first, first + 1, --sender->windows.count * sizeof *first);
    *closing = sender->closing;
    pthread_mutex_unlock(&sender->mutex);
    return window;
}

static void *run(void *context)
{
    struct sender *sender = context;
    for (;;) {
        bool closing;
        struct store *window = await_work(sender, &closing);
        if (!window && closing)
            break;
        struct error *error = window ? error_wrap(encode(&sender->spool, window), "push") : NULL;
        if (error)
            error_report(error, 0);
        if (!window)
            send_one(sender);
    }
    /* A long backoff would otherwise leave no last try. */
    if (sender->spool.next_try > sender->spool.deadline)
        sender->spool.next_try = 0;
    spool_drain(&sender->spool, false);
    return NULL;
}

void sender_take(struct sender *sender, struct store *window)
{
    struct error *error = sender->started ? NULL : thread_start(&sender->thread, run, sender);
    sender->started = !error;
    if (error)
        error_report(error_wrap(error, "push"), 0);
    pthread_mutex_lock(&sender->mutex);
    if (sender->started && sender->windows.count < MOST_WINDOWS) {
        vector_push(&sender->windows, window);
    } else {
        sender->windows_dropped++;
        store_free(window);
    }
    pthread_cond_signal(&sender->changed);
    pthread_mutex_unlock(&sender->mutex);
}

void sender_close(struct sender *sender)
{
    if (!sender)
        return;
    struct spool *spool = &sender->spool;
    spool->deadline = clock_now() + LAST_TRIES_NS;
    pthread_mutex_lock(&sender->mutex);
    sender->closing = true;
    pthread_cond_signal(&sender->changed);
    pthread_mutex_unlock(&sender->mutex);
    if (sender->started)
        pthread_join(sender->thread, NULL);

    size_t lost = spool->uploads.count + spool->refused + spool->dropped + sender->windows_dropped;
    if (lost)
        fprintf(stderr, "dwell: push: %zu of %zu profiles were not delivered%s%s.\n", lost,
                lost + spool->sent, spool->fault ? ": " : "",
                spool->fault ? spool->fault->message : "");
    else if (sender->started)
        fprintf(stderr, "dwell: pushed %zu profile%s.\n", spool->sent, spool->sent == 1 ? "" : "s");
    spool_free(spool);
    vector_free(&sender->windows);
    free(sender);
}
