#include "support/churn.h"
#include "support/unit.h"

#include "base/hash.h"
#include "base/system/file.h"
#include "store/file/reader.h"
#include "store/tables/causes/kernel_use.h"
#include "store/tables/causes/probe.h"
#include "store/tables/run.h"
#include "store/tables/waits/endpoint.h"

enum {
    ROUNDS_A_WINDOW = CHURN_WINDOW / CHURN_ROUND,
};

static struct churn *open_churn(uint64_t start, enum churn_eviction eviction)
{
    AUTO_FREE char *folder = scratch_path(".");
    return churn_open(folder, start, eviction);
}

static struct store *saved_window(struct churn *churn)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    assert_success(file_read(churn_save(churn), SIZE_MAX, &bytes));
    struct store *store = store_new();
    assert_success(recording_read(bytes.data, bytes.size, store));
    return store;
}

/* Of all that a row says and refers to, whatever the ids. */
static uint64_t digest(const struct store *store, const struct schema *schema, row_id id)
{
    if (schema == &text_schema)
        return hash_bytes(text_at(store, id), text_size(store, id));
    uint64_t hash = 0;
    for (size_t i = 0; id && schema != &run_schema && i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        uint64_t value = field_get(field, table_row(store, schema, id));
        /* The numbers of real pipes differ. */
        if (strcmp(field->name, "endpoint") != 0)
            hash =
                hash_mix(hash, field->target ? digest(store, field->target, (row_id)value) : value);
    }
    return hash;
}

static uint64_t table_digest(const struct store *store, const struct schema *schema)
{
    uint64_t sum = 0;
    for (row_id id = 1; id < table_count(store, schema); id++)
        sum += digest(store, schema, id);
    return sum;
}

/* The others depend on how much real time there was for them. */
static bool is_repeatable(const struct schema *schema)
{
    return schema->kind == TABLE_STREAM && schema != &endpoint_schema && schema != &probe_schema &&
           schema != &kernel_use_schema;
}

static bool has_text(const struct store *store, const char *start)
{
    for (text_id id = 1; id < table_count(store, &text_schema); id++)
        if (!strncmp(text_at(store, id), start, strlen(start)))
            return true;
    return false;
}

TEST(the_window_is_the_same_as_if_nothing_were_evicted)
{
    uint64_t start = clock_now() + 1000 * SECOND;
    AUTO(churn_close) struct churn *evicting = open_churn(start, CHURN_EVICTS_ALWAYS);
    AUTO(churn_close) struct churn *hoarding = open_churn(start, CHURN_EVICTS_NEVER);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (uint32_t rounds = 1; rounds <= 2 * ROUNDS_A_WINDOW; rounds++) {
        churn_play(evicting, rounds);
        churn_play(hoarding, rounds);
        AUTO(auto_store) struct store *ours = saved_window(evicting);
        AUTO(auto_store) struct store *whole = saved_window(hoarding);
        for (size_t i = 0; i < count; i++)
            if (is_repeatable(schemas[i]) &&
                table_digest(ours, schemas[i]) != table_digest(whole, schemas[i]))
                fail_msg("the table %s differs", schemas[i]->name);
        const char *names[] = {"task-", "request ", "handler_", "compiled_", "tcp peer-", "[jit-"};
        for (size_t i = 0; i < LENGTH(names); i++)
            if (!has_text(ours, names[i]))
                fail_msg("no name begins with %s", names[i]);
    }
}

/* The most ids that each table has had in use. */
static void note_ends(struct churn *churn, uint32_t rounds, row_id *ends)
{
    size_t count;
    schemas_in_order(&count);
    while (rounds--) {
        churn_play(churn, 1);
        for (size_t i = 0; i < count; i++)
            ends[i] = GREATER(ends[i], churn_store(churn)->tables[i].end);
    }
}

TEST(no_table_grows_with_the_length_of_the_run)
{
    AUTO(churn_close)
    struct churn *churn = open_churn(clock_now() + 1000 * SECOND, CHURN_EVICTS_AS_USUAL);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    AUTO_FREE row_id *early = xcalloc(count, sizeof *early), *late = xcalloc(count, sizeof *late);
    note_ends(churn, 200, early);
    note_ends(churn, 600, late);
    for (size_t i = 0; i < count; i++) {
        unsigned table = schemas[i]->index;
        if (late[table] > 2 * early[table] + 100)
            fail_msg("%s grew from %u rows to %u", schemas[i]->name, early[table], late[table]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_is_the_same_as_if_nothing_were_evicted),
        cmocka_unit_test(no_table_grows_with_the_length_of_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
