/* A store comes out of its packed form as it went in. */
#include "support/unit.h"

#include "base/random.h"
#include "store/packed/packed.h"
#include "store/rows.h"
#include "store/tables/waits/span.h"

enum {
    ROWS = 2000
};

/* Of every length in bits. */
static uint64_t any_number(struct random *random)
{
    return random_below(random, UINT64_MAX) >> random_below(random, 64);
}

static struct store *random_store(void)
{
    struct random random = {7};
    struct store *store = store_new();
    const measure_id measures[] = {measure_of_cpu(store),
                                   measure_of_wait(store, WAIT_LOCK, "gate", 64)};
    for (uint32_t i = 0; i < 5; i++)
        thread_add(store, &(struct thread){.tid = i});
    for (int i = 0; i < 40; i++)
        location_add(store, &(struct location){.address = any_number(&random)});
    for (int i = 0; i < ROWS; i++) {
        thread_id thread = 1 + (thread_id)random_below(&random, 5);
        stack_id stack = stack_push(store, (stack_id)random_below(&random, stack_end(store)),
                                    1 + (location_id)random_below(&random, 40));
        sample_add(store, &(struct sample){any_number(&random), any_number(&random), thread, stack,
                                           measures[i % 3 == 0], (uint32_t)i});
        uint64_t length = any_number(&random);
        span_add(store, &(struct span){any_number(&random), length, i % 2 ? length : 1, length / 2,
                                       thread});
    }
    return store;
}

static struct store *through_packing(const struct store *store, uint64_t time_step_ns)
{
    struct packed_store packed = {0};
    store_pack(store, time_step_ns, &packed);
    struct cursor texts = cursor_over(packed.texts.data, packed.texts.size);
    struct cursor numbers = cursor_over(packed.numbers.data, packed.numbers.size);
    struct store *copy = store_new();
    store_unpack(&texts, &numbers, copy);
    assert_false(numbers.failed || cursor_left(&numbers) || cursor_left(&texts));
    buffer_free(&packed.texts);
    buffer_free(&packed.numbers);
    return copy;
}

TEST(every_field_is_kept)
{
    AUTO(auto_store) struct store *store = random_store(), *copy = through_packing(store, 1);
    const struct schema *const schemas[] = {&location_schema, &stack_schema, &sample_schema,
                                            &span_schema};
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        const struct schema *schema = schemas[i];
        assert_int_equal(copy->tables[schema->index].end, store->tables[schema->index].end);
        for (row_id id = 1; id < store->tables[schema->index].end; id++)
            for (size_t field = 0; field < schema->field_count; field++)
                assert_int_equal(field_get(&schema->fields[field], table_row(copy, schema, id)),
                                 field_get(&schema->fields[field], table_row(store, schema, id)));
    }
}

TEST(only_the_times_of_instants_are_rounded)
{
    AUTO(auto_store) struct store *store = random_store(), *copy = through_packing(store, 1000);
    for (sample_id id = 1; id < sample_end(store); id++) {
        const struct sample *sample = sample_at(store, id);
        uint64_t lost = measure_at(store, sample->measure)->wait ? 0 : sample->time_ns % 1000;
        assert_int_equal(sample_at(copy, id)->time_ns, sample->time_ns - lost);
    }
}

TEST(a_text_that_nothing_refers_to_is_left_out)
{
    AUTO(auto_store) struct store *store = random_store();
    text_id secret = text_intern(store, "secret");
    AUTO(auto_store) struct store *copy = through_packing(store, 1);
    assert_string_equal(text_at(copy, secret), "");
    assert_string_equal(text_at(copy, measure_at(copy, 2)->object), "gate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_is_kept),
        cmocka_unit_test(only_the_times_of_instants_are_rounded),
        cmocka_unit_test(a_text_that_nothing_refers_to_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
