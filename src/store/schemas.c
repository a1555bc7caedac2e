/* Turns each TABLE() into its schema, and orders the schemas by what they refer to. */
struct schema;
static void schema_register(struct schema *schema);

#define TABLE_DEFINITION(table, table_kind, ...)                                                   \
    struct schema table##_schema = {                                                               \
        .name = #table, .kind = table_kind, .row_size = sizeof(struct table), .rules = &no_rules}; \
    __attribute__((constructor)) static void table##_describe(void)                                \
    {                                                                                              \
        typedef struct table row_type;                                                             \
        static const struct field fields[] = {__VA_ARGS__};                                        \
        table##_schema.fields = fields;                                                            \
        table##_schema.field_count = LENGTH(fields);                                               \
        schema_register(&table##_schema);                                                          \
    }

#define TABLE_RULES_DEFINITION(table, ...)                                                         \
    __attribute__((constructor)) static void table##_set_rules(void)                               \
    {                                                                                              \
        static const struct table_rules rules = {__VA_ARGS__};                                     \
        table##_schema.rules = &rules;                                                             \
    }

#include "store/schema.h"
#include "store/text.h"

static const struct table_rules no_rules;

#include "table_headers.inc"

#include <assert.h>
#include <pthread.h>

enum {
    MOST_TABLES = 128
};

struct schema text_schema = {
    .name = "text", .kind = TABLE_NAMES, .row_size = sizeof(struct text), .rules = &no_rules};

static const struct schema *registered[MOST_TABLES] = {&text_schema};
static unsigned registered_count = 1;
static const struct schema *ordered[MOST_TABLES];

static void schema_register(struct schema *schema)
{
    assert(registered_count < MOST_TABLES);
    schema->index = registered_count;
    registered[registered_count++] = schema;
}

static bool targets_are_placed(const struct schema *schema, const bool *placed)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct schema *target = schema->fields[i].target;
        if (target && target != schema && !placed[target->index])
            return false;
    }
    return true;
}

static void order_schemas(void)
{
    bool placed[MOST_TABLES] = {0};
    unsigned count = 0;
    for (unsigned pass = 0; pass < registered_count; pass++)
        for (unsigned i = 0; i < registered_count; i++)
            if (!placed[i] && targets_are_placed(registered[i], placed)) {
                placed[i] = true;
                ordered[count++] = registered[i];
            }
    assert(count == registered_count && "tables refer to each other in a cycle");
}

const struct schema *const *schemas_in_order(size_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, order_schemas);
    *count = registered_count;
    return ordered;
}
