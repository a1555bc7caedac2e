#include "collect/resident/watcher.h"

#include "base/clock.h"
#include "base/system/thread.h"
#include "process/procfs.h"
#include "store/tables/resident/resident_size.h"

#include <math.h>
#include <string.h>

#define SHORTEST_PERIOD MILLISECOND
#define LONGEST_PERIOD (100 * MILLISECOND)
/* Under --heap, where a thread may be waiting. */
#define LONGEST_HOLD_PERIOD (5 * MILLISECOND)
#define HOLD_LEASE (500 * MILLISECOND)
#define LONGEST_HOLD (50 * MILLISECOND)
#define SHORTEST_ROUTINE_GAP (100 * MILLISECOND)
#define LONGEST_GROWING_GAP (400 * MILLISECOND)

/* Time that may be spent: a reserve, and then a share of the time that passes. */
struct time_budget {
    double reserve_ns, share;
    double spent_ns;
};

struct resident_watcher {
    struct watcher_options options;
    pthread_t thread;
    pthread_mutex_t lock; /* of the next three */
    pthread_cond_t wake;
    struct ids added;
    bool should_stop;
    _Atomic bool paused;
    _Atomic uint64_t taking_ns;

    struct process_family family;
    uint64_t began, read_at, next_reading, scanned_at, epoch_began;
    uint64_t last_bytes;             /* at the last reading */
    uint64_t greatest;               /* that a scan found */
    uint64_t scan_ns, scanned_bytes; /* the cost and the size of the last scan */
    bool is_held;                    /* the agent has asked for a scan, and may again */
    struct time_budget scans;        /* that nobody waits for */
    struct time_budget peak_holds;   /* in which the program waits, at the run's peak */
    struct time_budget other_holds;
};

const char watcher_sends_news, watcher_sends_scan;

static bool has_time(const struct time_budget *budget)
{
    return budget->spent_ns < budget->reserve_ns;
}

static void earn(struct time_budget *budget, uint64_t elapsed_ns)
{
    budget->spent_ns = fmax(budget->spent_ns - budget->share * (double)elapsed_ns, 0);
}

static uint64_t own_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* The program will then wait for a scan at its peak. Those on the way up matter only if a signal
 * ends it. */
static bool expects_request(const struct resident_watcher *self)
{
    return self->options.hold && has_time(&self->peak_holds) && self->scan_ns < LONGEST_HOLD / 2 &&
           family_will_ask(&self->family);
}

/* Often while the run is young or grows fast, and never for more than a small part of the time. */
static uint64_t reading_period(const struct resident_watcher *self, uint64_t now, uint64_t bytes,
                               uint64_t cost_ns)
{
    if (!self->options.scans) {
        uint64_t period = GREATER((now - self->began) / 20, 4 * SHORTEST_PERIOD);
        return GREATER(LESSER(period, LONGEST_PERIOD), 100 * cost_ns);
    }
    if (expects_request(self)) {
        uint64_t period = bytes > self->last_bytes + self->last_bytes / 16
                              ? 2 * LONGEST_HOLD_PERIOD
                              : SHORTEST_ROUTINE_GAP / 2;
        return GREATER(LESSER(period, SHORTEST_PERIOD + (now - self->began) / 20), 50 * cost_ns);
    }
    bool grows_fast = resident_exceeds(bytes, self->last_bytes);
    uint64_t period = grows_fast && !self->is_held ? SHORTEST_PERIOD : 2 * LONGEST_HOLD_PERIOD;
    return GREATER(LESSER(period, SHORTEST_PERIOD + (now - self->began) / (grows_fast ? 1 : 20)),
                   (grows_fast ? 10 : 50) * cost_ns);
}

/* The recorder hears of a new process some hundredths of a second late, so the watcher may look
 * for children itself. */
static void read_sizes(struct resident_watcher *self, bool finds_children)
{
    uint64_t start = own_time();
    if (finds_children)
        family_add_children(&self->family);
    AUTO(vector_free) struct resident_news_list news = {0};
    family_read(&self->family, &news);
    uint64_t now = clock_now(), bytes = family_most_bytes(&self->family);
    if (news.count) {
        size_t size = news.count * sizeof *news.items;
        struct event *event = event_new(EVENT_CUSTOM, 0, 0, now, size);
        event->custom.owner = &watcher_sends_news;
        event->custom.data = memcpy(event_extra(event), news.items, size);
        event->custom.size = size;
        event_queue_push(self->options.queue, event);
    }
    earn(&self->scans, now - self->read_at);
    earn(&self->peak_holds, now - self->read_at);
    earn(&self->other_holds, now - self->read_at);
    self->next_reading = now + reading_period(self, now, bytes, own_time() - start);
    self->read_at = now;
    self->last_bytes = bytes;
}

static void scan_pages(struct resident_watcher *self, struct time_budget *budget)
{
    uint64_t start = own_time();
    AUTO(vector_free) struct VECTOR(struct resident_reading) readings = {0};
    vector_for_each (member, &self->family.members)
        if (!member->is_skipped)
            vector_push(&readings, member->now);
    struct event *event =
        readings.count ? resident_scan_take(readings.items, readings.count) : NULL;
    self->scan_ns = own_time() - start;
    self->scanned_at = clock_now();
    self->scanned_bytes = self->last_bytes;
    budget->spent_ns += (double)self->scan_ns;
    if (!event)
        return;
    family_note_scan(&self->family, event->custom.data);
    self->greatest = GREATER(self->greatest, family_most_bytes(&self->family));
    event->custom.owner = &watcher_sends_scan;
    event_queue_push(self->options.queue, event);
}

static bool is_at_own_peak(const struct watched_process *member)
{
    return member && !member->is_skipped &&
           resident_exceeds(resident_reading_bytes(&member->now), member->greatest_scanned);
}

/* Each part of a run that may become a file needs a peak of its own. */
static void begin_epoch(struct resident_watcher *self)
{
    self->epoch_began = self->read_at;
    self->greatest = 0;
    vector_for_each (member, &self->family.members)
        member->greatest_scanned = 0;
}

static bool is_scan_due(const struct resident_watcher *self)
{
    uint64_t gap = self->read_at - LESSER(self->read_at, self->scanned_at);
    bool is_at_peak = resident_exceeds(self->last_bytes, self->greatest);
    if (gap < 10 * self->taking_ns)
        return false;
    bool will_ask = expects_request(self);
    /* Whatever the budget, a program that is killed must leave what it held a moment before. */
    if (is_at_peak && gap > GREATER(LONGEST_GROWING_GAP / (will_ask ? 1 : 2), 10 * self->scan_ns))
        return true;
    if (!has_time(&self->scans) || gap < 3 * self->scan_ns)
        return false;
    if (is_at_peak && will_ask)
        return self->last_bytes >
               self->greatest + self->greatest / (gap > SHORTEST_ROUTINE_GAP ? 40 : 16);
    if (is_at_peak)
        return !self->is_held || gap > SHORTEST_ROUTINE_GAP ||
               self->last_bytes > self->greatest + self->greatest / 8;
    if (gap < GREATER(SHORTEST_ROUTINE_GAP, 100 * self->scan_ns))
        return false;
    vector_for_each (member, &self->family.members)
        if (is_at_own_peak(member))
            return true;
    return gap > (self->read_at - self->began) / 3;
}

/* Between two looks for requests. */
static uint64_t look_period(const struct resident_watcher *self, uint64_t now)
{
    return LESSER(SHORTEST_PERIOD + (now - self->began) / 200, LONGEST_HOLD_PERIOD);
}

static void answer(struct resident_watcher *self, const uint64_t *requests, uint64_t reading_ns)
{
    bool is_wanted = false, exits = false;
    uint64_t largest = 0;
    for (size_t i = 0; i < HOLD_SLOTS; i++) {
        const struct watched_process *asker = map_pointer(&self->family.pids, requests[i] >> 32);
        /* What the main process holds at its end tells of fragmentation. */
        bool ends_run = asker && requests[i] & HOLD_EXITS &&
                        2 * resident_reading_bytes(&asker->now) > self->last_bytes;
        is_wanted |= is_at_own_peak(asker) || ends_run;
        exits |= ends_run;
        largest = GREATER(largest, (requests[i] % HOLD_EXITS + 1) << HOLD_UNIT_BITS);
    }
    double cost_ns =
        (double)self->scan_ns * (double)self->last_bytes / (double)GREATER(self->scanned_bytes, 1);
    bool is_short = exits || self->scan_ns < LONGEST_HOLD / 10 || cost_ns < (double)LONGEST_HOLD;
    bool is_at_peak = resident_exceeds(self->last_bytes, self->greatest);
    struct time_budget *budget = is_at_peak ? &self->peak_holds : &self->other_holds;
    if ((is_at_peak || is_wanted) && is_short && has_time(budget) && !self->paused)
        scan_pages(self, budget);
    self->is_held = has_time(budget);
    if (!self->is_held)
        self->options.hold->least_bytes = 2 * largest;
    budget->spent_ns += (double)reading_ns + (double)look_period(self, self->read_at) / 2;
}

static bool serve_holds(struct resident_watcher *self, struct agent_hold *hold)
{
    uint64_t requests[HOLD_SLOTS];
    bool is_asked = false;
    for (size_t i = 0; i < HOLD_SLOTS; i++)
        if ((requests[i] = hold->requests[i])) {
            family_add_descendant(&self->family, (uint32_t)(requests[i] >> 32));
            is_asked = true;
        }
    if (is_asked) {
        uint64_t start = own_time();
        read_sizes(self, true);
        answer(self, requests, own_time() - start);
    } else if (has_time(&self->other_holds) && has_time(&self->peak_holds)) {
        hold->least_bytes = 0;
    }
    hold->open_until_ns = clock_now() + HOLD_LEASE;
    for (size_t i = 0; i < HOLD_SLOTS; i++)
        if (requests[i])
            atomic_compare_exchange_strong(&hold->requests[i], &requests[i], 0);
    return is_asked;
}

/* False once it is to stop. */
static bool rest(struct resident_watcher *self)
{
    uint64_t now = clock_now(), until = self->next_reading;
    if (self->options.hold)
        until = LESSER(until, now + look_period(self, now));
    struct timespec deadline = clock_timespec(until);
    pthread_mutex_lock(&self->lock);
    if (!self->should_stop)
        pthread_cond_timedwait(&self->wake, &self->lock, &deadline);
    vector_for_each (pid, &self->added)
        family_add(&self->family, *pid);
    self->added.count = 0;
    bool goes_on = !self->should_stop;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *watch(void *context)
{
    struct resident_watcher *self = context;
    const struct watcher_options *options = &self->options;
    if (options->scans)
        thread_become_prompt();
    while (rest(self)) {
        if ((options->hold && serve_holds(self, options->hold)) || clock_now() < self->next_reading)
            continue;
        read_sizes(self,
                   options->scans && options->launched && self->read_at - self->began < SECOND);
        if (self->paused ||
            (options->window_ns && self->read_at - self->epoch_began > options->window_ns / 4))
            begin_epoch(self);
        if (options->scans && !self->paused && is_scan_due(self))
            scan_pages(self, &self->scans);
    }
    return NULL;
}

static void watcher_free(struct resident_watcher *self)
{
    if (self->options.hold)
        self->options.hold->open_until_ns = 0;
    pthread_cond_destroy(&self->wake);
    vector_free(&self->added);
    family_free(&self->family);
    free(self);
}

struct error *watcher_start(const struct watcher_options *options,
                            struct resident_watcher **watcher)
{
    uint64_t now = clock_now();
    struct resident_watcher *self = xmalloc(sizeof *self);
    *self = (struct resident_watcher){
        .options = *options,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .family = {.launched = options->launched, .wants_faults = options->scans},
        .began = now,
        .read_at = now,
        .epoch_began = now,
        .next_reading = now + SHORTEST_PERIOD,
        .scans = {100.0 * MILLISECOND, .share = 0.02},
        .peak_holds = {60.0 * MILLISECOND, .share = 0.005},
        .other_holds = {15.0 * MILLISECOND, .share = 0.002},
    };
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &attributes);
    if (options->launched)
        family_add(&self->family, options->launched);
    if (options->hold)
        options->hold->open_until_ns = now + HOLD_LEASE;
    struct error *error = thread_start(&self->thread, watch, self);
    if (error)
        watcher_free(self);
    else
        *watcher = self;
    return error;
}

void watcher_add(struct resident_watcher *watcher, uint32_t pid)
{
    pthread_mutex_lock(&watcher->lock);
    vector_push(&watcher->added, pid);
    pthread_mutex_unlock(&watcher->lock);
}

void watcher_set_paused(struct resident_watcher *watcher, bool paused)
{
    watcher->paused = paused;
}

void watcher_note_cost(struct resident_watcher *watcher, uint64_t ns)
{
    watcher->taking_ns = ns;
}

void watcher_stop(struct resident_watcher *watcher, struct resident_news_list *news)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->should_stop = true;
    pthread_cond_signal(&watcher->wake);
    pthread_mutex_unlock(&watcher->lock);
    pthread_join(watcher->thread, NULL);
    if (news)
        family_read(&watcher->family, news);
    watcher_free(watcher);
}
