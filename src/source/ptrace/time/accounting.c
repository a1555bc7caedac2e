#include "source/ptrace/time/accounting.h"

enum {
    RESERVE_PERIODS = 4,
    UNSEEN_PERIODS = 16, /* blocked time that waits this long for an off-CPU sample has none */
    CORRECTION_SAMPLES = 8,
    LONGEST_WAKING_NS = 200000, /* on a core that is free */
};

static uint64_t excess(uint64_t amount, uint64_t limit)
{
    return amount > limit ? amount - limit : 0;
}

struct accounting accounting_open(uint64_t now, const struct schedule *schedule)
{
    return (struct accounting){.visited_at = now, .settled_at = now, .reported = *schedule};
}

void accounting_visit(struct accounting *accounting, uint64_t now, enum seen_state seen)
{
    uint64_t interval = excess(now, accounting->visited_at);
    if (accounting->blocked)
        accounting->off_cpu_due += seen == SEEN_SAME_WAIT ? interval : interval / 2;
    accounting->visited_at = now;
    accounting->blocked = seen != SEEN_RUNNING;
    accounting->next_due = seen == SEEN_NEW_WAIT ? interval / 2 : 0;
}

static void pay_blocked(struct accounting *accounting, struct settlement *paid, uint64_t period,
                        bool last)
{
    uint64_t spare = excess(accounting->blocked_owed, accounting->next_due);
    uint64_t reserve = RESERVE_PERIODS * period;
    if (accounting->off_cpu_due)
        paid->sampled_ns = GREATER(accounting->off_cpu_due, excess(spare, last ? 0 : reserve));
    else if (last && accounting->has_off_cpu_sample && spare <= reserve)
        paid->sampled_ns = spare;
    else
        paid->unseen_ns = excess(spare, last ? 0 : UNSEEN_PERIODS * period);
    paid->sampled_ns = LESSER(paid->sampled_ns, accounting->blocked_owed);
    accounting->blocked_owed -= paid->sampled_ns + paid->unseen_ns;
    accounting->off_cpu_due = 0;
}

struct settlement accounting_settle(struct accounting *accounting, uint64_t now,
                                    const struct schedule *schedule, uint64_t period, bool last)
{
    struct settlement paid = {0};
    struct schedule *reported = &accounting->reported;
    uint64_t left = excess(now, accounting->settled_at);
    paid.running_ns = LESSER(excess(schedule->running_ns, reported->running_ns), left);
    left -= paid.running_ns;
    paid.runnable_ns = LESSER(excess(schedule->runnable_ns, reported->runnable_ns), left);
    left -= paid.runnable_ns;
    reported->running_ns += paid.running_ns;
    reported->runnable_ns += paid.runnable_ns;

    /* In our stops it was ready to run. So it was throughout, if its one turn followed a stop. */
    bool never_blocked = !accounting->blocked && !accounting->after_off_cpu_sample &&
                         schedule->turns <= reported->turns + 1;
    uint64_t held = never_blocked ? left : LESSER(accounting->held_ns, left);
    accounting->stopped_ns +=
        held + (never_blocked ? LESSER(paid.runnable_ns, LONGEST_WAKING_NS) : 0);
    paid.runnable_ns += held;
    accounting->held_ns = 0;
    reported->turns = schedule->turns;

    accounting->settled_at = now;
    accounting->running_owed += (int64_t)paid.running_ns;
    accounting->running_unseen += paid.running_ns;
    accounting->blocked_owed += left - held;
    pay_blocked(accounting, &paid, period, last);
    return paid;
}

struct event *accounting_settle_kernel(struct accounting *accounting, const struct watch *watch,
                                       uint64_t now)
{
    struct event *event = event_new(EVENT_SCHEDULE, watch->pid, watch->tid, now, 0);
    struct settlement paid = accounting_settle(accounting, now, &watch->schedule, 0, true);
    event->schedule.running_ns = paid.running_ns;
    event->schedule.runnable_ns = paid.runnable_ns;
    event->schedule.in_kernel = true;
    return event;
}

void accounting_add_off_cpu_sample(struct accounting *accounting)
{
    accounting->off_cpu_due = accounting->next_due + 1;
    accounting->next_due = 0;
    accounting->has_off_cpu_sample = accounting->after_off_cpu_sample = true;
}

uint64_t accounting_add_sample(struct accounting *accounting, uint64_t period, uint64_t call_ns)
{
    accounting->running_owed -= (int64_t)call_ns;
    int64_t usual = (int64_t)period, owed = accounting->running_owed;
    int64_t weight = usual + (owed - usual) / CORRECTION_SAMPLES;
    weight = GREATER(weight, owed - RESERVE_PERIODS * usual);
    weight = GREATER(weight, usual / CORRECTION_SAMPLES);
    accounting->running_owed -= weight;
    accounting->running_unseen = 0;
    accounting->has_sample = true;
    accounting->after_off_cpu_sample = false;
    return (uint64_t)weight + call_ns;
}
