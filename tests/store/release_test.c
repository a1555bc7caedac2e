#include "support/unit.h"

#include "store/release.h"
#include "store/rows.h"

enum {
    ROWS = 100000
};

TEST(what_is_referred_to_stays_with_its_callers_and_the_rest_goes)
{
    AUTO(auto_store) struct store *store = store_new();
    store_extend(store, &location_schema, ROWS);
    for (location_id location = 1; location <= ROWS; location++)
        stack_push(store, location == ROWS / 2 ? ROWS / 4 : 0, location);
    sample_add(store, &(struct sample){.stack = ROWS / 2});
    AUTO(live_rows_free) struct live_rows *live = live_rows_new(store);
    store_release(store, &stack_schema, live);

    assert_int_equal(stack_at(store, ROWS / 2)->caller, ROWS / 4);
    assert_int_equal(stack_at(store, ROWS / 4)->location, ROWS / 4);
    assert_int_equal(stack_at(store, ROWS / 4 * 3)->location, 0);
    /* A row that reads as zeros must never be handed out again. */
    assert_int_equal(stack_push(store, 0, ROWS / 4 * 3), ROWS + 1);
    assert_int_equal(stack_push(store, 0, ROWS / 4 * 3), ROWS + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_referred_to_stays_with_its_callers_and_the_rest_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
