/* When the flight recorder saves a snapshot by itself, in runs too long to wait for. */
#include "support/unit.h"

#include "base/clock.h"
#include "record/sinks/trigger.h"
#include "store/rows.h"

static uint64_t stall_start, stall_end;

/* As the analysis does, it sees a stall only in a window that holds the stall's start. */
static struct error *find_the_stall(struct store *window, const struct long_frames *frames,
                                    uint64_t over_ns, struct incidents *found)
{
    (void)frames, (void)over_ns;
    uint64_t from = run_at(window, 1)->started_unix_ns, now = from + run_at(window, 1)->wall_ns;
    if (from < stall_start && stall_start < now)
        vector_push(found, (struct incident){(int64_t)(stall_start - from),
                                             LESSER(stall_end, now) - stall_start, stall_end < now,
                                             xstrdup("it stalled")});
    store_free(window);
    return NULL;
}

struct saved_snapshots {
    unsigned count;
    uint64_t from, to; /* of the last */
};

/* Two writes a second for 200 s, as the session makes them, with a window of 1 s. */
static struct saved_snapshots record_a_stall(uint64_t start_s, uint64_t end_s)
{
    stall_start = start_s * SECOND;
    stall_end = end_s * SECOND;
    AUTO(auto_store) struct store *store = store_new(), *rows = store_new();
    run_add(store, &(struct run){.has_times = true});
    AUTO(trigger_free) struct trigger trigger = {.options = {2 * SECOND, 10, find_the_stall}};
    struct sliding_window window = {SECOND, rows, .spare_ns = trigger_reach(&trigger)};
    struct saved_snapshots saved = {0};
    for (uint64_t now = 0; now < 200 * SECOND; now += trigger.suspects ? SECOND / 25 : SECOND / 2) {
        run_edit(store, 1)->wall_ns = now;
        window_advance(&window, store, 1);
        AUTO(auto_store) struct store *snapshot = NULL;
        AUTO_FREE char *reason = NULL;
        assert_success(
            trigger_look(&trigger, &window, store, 1, trigger.suspects, &snapshot, &reason));
        if (snapshot)
            saved = (struct saved_snapshots){saved.count + 1, run_at(snapshot, 1)->started_unix_ns,
                                             now};
    }
    return saved;
}

TEST(a_stall_under_the_limit_is_not_saved)
{
    assert_int_equal(record_a_stall(50, 51).count, 0);
}

TEST(a_long_stall_is_saved_once_and_whole_soon_after_its_end)
{
    for (uint64_t end_s = 52; end_s <= 81; end_s++) {
        struct saved_snapshots saved = record_a_stall(50, end_s);
        assert_int_equal(saved.count, 1);
        assert_in_range(saved.from, 45 * SECOND, 49 * SECOND);
        assert_in_range(saved.to, end_s * SECOND, (end_s + 2) * SECOND);
    }
}

TEST(a_hang_is_saved_once_from_its_start_whenever_it_ends)
{
    for (uint64_t end_s = 83; end_s < 300; end_s += 1 + end_s / 90 * 50) {
        struct saved_snapshots saved = record_a_stall(50, end_s);
        assert_int_equal(saved.count, 1);
        assert_in_range(saved.from, 45 * SECOND, 49 * SECOND);
        assert_in_range(saved.to, 82 * SECOND, 84 * SECOND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_under_the_limit_is_not_saved),
        cmocka_unit_test(a_long_stall_is_saved_once_and_whole_soon_after_its_end),
        cmocka_unit_test(a_hang_is_saved_once_from_its_start_whenever_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
