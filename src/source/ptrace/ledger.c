#include "source/ptrace/ledger.h"

enum {
    RESERVE_PERIODS = 4,
    UNSEEN_PERIODS = 16, /* blocked time that waits this long for a glimpse has none */
    CORRECTION_SAMPLES = 8,
};

static uint64_t excess(uint64_t amount, uint64_t limit)
{
    return amount > limit ? amount - limit : 0;
}

struct ledger ledger_open(uint64_t now, const struct schedule *schedule)
{
    return (struct ledger){.visited_at = now, .settled_at = now, .reported = *schedule};
}

void ledger_visit(struct ledger *ledger, uint64_t now, enum sighting sighting)
{
    uint64_t stretch = excess(now, ledger->visited_at);
    if (ledger->blocked)
        ledger->glimpse_due += sighting == SEEN_SAME_WAIT ? stretch : stretch / 2;
    ledger->visited_at = now;
    ledger->blocked = sighting != SEEN_RUNNING;
    ledger->next_due = sighting == SEEN_NEW_WAIT ? stretch / 2 : 0;
}

static void pay_blocked(struct ledger *ledger, struct settlement *paid, uint64_t period, bool last)
{
    uint64_t spare = excess(ledger->blocked_owed, ledger->next_due);
    uint64_t reserve = RESERVE_PERIODS * period;
    if (ledger->glimpse_due)
        paid->glimpsed_ns = GREATER(ledger->glimpse_due, excess(spare, last ? 0 : reserve));
    else if (last && ledger->has_glimpse && spare <= reserve)
        paid->glimpsed_ns = spare;
    else
        paid->unseen_ns = excess(spare, last ? 0 : UNSEEN_PERIODS * period);
    paid->glimpsed_ns = LESSER(paid->glimpsed_ns, ledger->blocked_owed);
    ledger->blocked_owed -= paid->glimpsed_ns + paid->unseen_ns;
    ledger->glimpse_due = 0;
}

struct settlement ledger_settle(struct ledger *ledger, uint64_t now,
                                const struct schedule *schedule, uint64_t period, bool last)
{
    struct settlement paid = {0};
    struct schedule *reported = &ledger->reported;
    uint64_t left = excess(now, ledger->settled_at);
    paid.running_ns = LESSER(excess(schedule->running_ns, reported->running_ns), left);
    left -= paid.running_ns;
    paid.runnable_ns = LESSER(excess(schedule->runnable_ns, reported->runnable_ns), left);
    left -= paid.runnable_ns;
    reported->running_ns += paid.running_ns;
    reported->runnable_ns += paid.runnable_ns;

    /* In our stops it was ready to run. So it was throughout, if its one turn followed a stop. */
    bool never_blocked =
        !ledger->blocked && !ledger->after_glimpse && schedule->turns <= reported->turns + 1;
    uint64_t held = never_blocked ? left : LESSER(ledger->held_ns, left);
    paid.runnable_ns += held;
    ledger->held_ns = 0;
    reported->turns = schedule->turns;

    ledger->settled_at = now;
    ledger->running_owed += (int64_t)paid.running_ns;
    ledger->running_unseen += paid.running_ns;
    ledger->blocked_owed += left - held;
    pay_blocked(ledger, &paid, period, last);
    return paid;
}

struct event *ledger_settle_kernel(struct ledger *ledger, const struct watch *watch, uint64_t now)
{
    struct event *event = event_new(EVENT_SCHEDULE, watch->pid, watch->tid, now, 0);
    struct settlement paid = ledger_settle(ledger, now, &watch->schedule, 0, true);
    event->schedule.running_ns = paid.running_ns;
    event->schedule.runnable_ns = paid.runnable_ns;
    event->schedule.in_kernel = true;
    return event;
}

void ledger_add_glimpse(struct ledger *ledger)
{
    ledger->glimpse_due = ledger->next_due + 1;
    ledger->next_due = 0;
    ledger->has_glimpse = ledger->after_glimpse = true;
}

uint64_t ledger_add_sample(struct ledger *ledger, uint64_t period, uint64_t call_ns)
{
    ledger->running_owed -= (int64_t)call_ns;
    int64_t usual = (int64_t)period, owed = ledger->running_owed;
    int64_t weight = usual + (owed - usual) / CORRECTION_SAMPLES;
    weight = GREATER(weight, owed - RESERVE_PERIODS * usual);
    weight = GREATER(weight, usual / CORRECTION_SAMPLES);
    ledger->running_owed -= weight;
    ledger->running_unseen = 0;
    ledger->has_sample = true;
    ledger->after_glimpse = false;
    return (uint64_t)weight + call_ns;
}
