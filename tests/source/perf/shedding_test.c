/* On plans of events that were never opened. */
#include "support/unit.h"

#include "source/perf/shedding.h"

struct machine_plan {
    struct target target;
    struct rings rings;
    struct perf_events events;
    struct shedding shedding;
    uint64_t now;
};

static void plan_free(struct machine_plan *plan)
{
    perf_events_close(&plan->events);
}

static void plan_with_counters(struct machine_plan *plan, size_t cpus, bool by_default)
{
    struct extra_event counters[6] = {0};
    for (size_t i = 0; i < LENGTH(counters); i++)
        counters[i].optional = by_default;
    *plan = (struct machine_plan){.rings.cpus.count = cpus};
    perf_events_plan(&plan->events,
                     &(struct source_options){.target = &plan->target,
                                              .extra_events = counters,
                                              .extra_event_count = LENGTH(counters)},
                     &plan->rings, MILLISECOND);
}

/* Three seconds of so many births and busy cores. Returns how many series are closed by then. */
static size_t closed_after(struct machine_plan *plan, uint64_t births_a_second, uint64_t cores,
                           uint64_t found_ns_a_second)
{
    for (int i = 0; i < 3; i++) {
        map_insert(&plan->events.closed_running_ns, 0)->value += cores * SECOND;
        plan->shedding.births = births_a_second;
        plan->shedding.burst_ns = found_ns_a_second;
        shedding_review(&plan->shedding, &plan->events, plan->now += SECOND);
    }
    return plan->events.closed_running_ns.count - 1;
}

TEST(default_counters_go_first_and_only_when_they_cost_much)
{
    AUTO(plan_free) struct machine_plan plan;
    plan_with_counters(&plan, 64, true);
    assert_int_equal(closed_after(&plan, 1000, 64, 0), 0);
    assert_int_equal(closed_after(&plan, 2000, 1, SECOND / 2), 6);
    assert_true(plan.events.has_burst_clock);
    assert_int_equal(closed_after(&plan, 2000, 1, 0), 7);
    assert_false(plan.events.has_burst_clock);
}

TEST(counters_that_were_asked_for_stay)
{
    AUTO(plan_free) struct machine_plan plan;
    plan_with_counters(&plan, 64, false);
    assert_int_equal(closed_after(&plan, 2000, 1, SECOND / 2), 0);
}

TEST(a_small_machine_keeps_everything)
{
    AUTO(plan_free) struct machine_plan plan;
    plan_with_counters(&plan, FEW_CPUS, true);
    assert_int_equal(closed_after(&plan, 20000, 1, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_counters_go_first_and_only_when_they_cost_much),
        cmocka_unit_test(counters_that_were_asked_for_stay),
        cmocka_unit_test(a_small_machine_keeps_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
