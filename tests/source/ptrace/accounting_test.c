/* Plays a thread whose every state is known, and visits it as the tracer does. */
#include "base/random.h"
#include "source/ptrace/time/accounting.h"
#include "support/unit.h"

#include <math.h>

enum {
    STEPS = 2000000,
    STEP_NS = 10000,
};

/* In steps. The thread runs, is in a short wait, runs again, and is in a long wait. */
enum phase {
    FIRST_RUN,
    SHORT_WAIT,
    SECOND_RUN,
    LONG_WAIT,
    PHASE_COUNT,
};

struct outcome {
    double truth[PHASE_COUNT], charged[PHASE_COUNT];
    uint64_t running_ns, runnable_ns, blocked_ns;
    enum phase sampled_wait;
};

static void settle(struct outcome *outcome, struct accounting *accounting, uint64_t now,
                   const struct schedule *schedule, bool last)
{
    struct settlement paid = accounting_settle(accounting, now, schedule, MILLISECOND, last);
    outcome->running_ns += paid.running_ns;
    outcome->runnable_ns += paid.runnable_ns;
    outcome->blocked_ns += paid.sampled_ns + paid.unseen_ns;
    outcome->charged[outcome->sampled_wait] += (double)paid.sampled_ns;
}

static struct outcome play(const unsigned *lengths, uint64_t seed)
{
    struct outcome outcome = {.sampled_wait = SHORT_WAIT};
    struct random random = {seed};
    struct schedule schedule = {0};
    struct accounting accounting = accounting_open(0, &schedule);
    uint64_t idle_turns = UINT64_MAX, visit = 0, now = 0;
    for (enum phase phase = 0; now < (uint64_t)STEPS * STEP_NS; phase = (phase + 1) % PHASE_COUNT) {
        bool runs = phase == FIRST_RUN || phase == SECOND_RUN;
        schedule.turns += runs;
        for (unsigned step = 0; step < lengths[phase]; step++) {
            now += STEP_NS;
            outcome.truth[phase] += STEP_NS;
            schedule.running_ns += runs ? STEP_NS : 0;
            if (now < visit)
                continue;
            visit = now + MILLISECOND / 4 + random_below(&random, MILLISECOND * 3 / 2);
            if (!runs && schedule.turns == idle_turns) {
                accounting_visit(&accounting, now, SEEN_SAME_WAIT);
                continue;
            }
            accounting_visit(&accounting, now, runs ? SEEN_RUNNING : SEEN_NEW_WAIT);
            settle(&outcome, &accounting, now, &schedule, false);
            idle_turns = schedule.turns;
            if (runs) {
                outcome.charged[phase] +=
                    (double)accounting_add_sample(&accounting, MILLISECOND, 0);
                schedule.turns++;
            } else {
                accounting_add_off_cpu_sample(&accounting);
                outcome.sampled_wait = phase;
            }
        }
    }
    accounting_visit(&accounting, now, SEEN_RUNNING);
    settle(&outcome, &accounting, now, &schedule, true);
    assert_int_equal(outcome.running_ns, schedule.running_ns);
    assert_int_equal(outcome.running_ns + outcome.runnable_ns + outcome.blocked_ns, now);
    return outcome;
}

TEST(each_phase_gets_its_own_time_whatever_came_before)
{
    static const unsigned lengths[][PHASE_COUNT] = {
        {20, 10, 60, 30}, {30, 20, 10, 300}, {400, 50, 100, 1000}, {25, 25, 25, 25}};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        struct outcome outcome = play(lengths[i], i + 1);
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (fabs(outcome.charged[phase] / outcome.truth[phase] - 1) > 0.1)
                fail_msg("phase %d of case %zu got %.3f of its time", phase, i,
                         outcome.charged[phase] / outcome.truth[phase]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_phase_gets_its_own_time_whatever_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
