/* How a table describes itself. Each header in store/tables/ holds one struct and its TABLE().
 *
 * Tables and fields are known in a recording by name. A reader skips those that it does not know
 * and leaves the absent ones 0, so both may be added freely, but never renamed or given another
 * meaning. A table may refer to its own earlier rows; otherwise references form no cycle. */
#pragma once

#include "store/store.h"

#include <string.h>

enum table_kind {
    TABLE_NAMES,  /* equal rows are one row, which is copied only where something refers to it */
    TABLE_FACTS,  /* equal rows are one row, which is always copied */
    TABLE_ENTITY, /* each row is its own thing, and may be edited after it was saved */
    TABLE_STREAM, /* nothing refers to a row, and the recorder forgets it once it is saved */
};

struct field {
    const char *name;
    uint16_t offset, size;
    bool is_flag; /* holds only 0 or 1 */
    bool delta;   /* stored as the difference from the row before */
    bool is_time; /* places the row on its run's time line */
    const struct schema *target;
};

/* What a reader that does not ask when things happened does with the rows of a stream table. */
enum row_summing {
    SUMMING_KEEPS, /* each row stays as it is */
    SUMMING_DROPS, /* the rows say nothing but when */
    SUMMING_JOINS, /* once they are many, those of one key become one */
};

/* How long a table's rows last, and how they are summed. Most tables need none of this. A window is
 * a part of a run, such as the last seconds that --keep-last keeps, made into a recording. */
struct table_rules {
    /* For a stream row whose FIELD_TIME lies `early_ns` before a window. Cuts that much off its
     * beginning, or gives false if it was over by then. Without this, a row lasts an instant. */
    bool (*clip)(const struct store *store, void *row, uint64_t early_ns);
    /* For a row of a window that began at `start_ns`, after the rows that it refers to. Makes its
     * totals those of the window, and shifts any time that is not a FIELD_TIME. */
    void (*rebase)(struct store *window, void *row, uint64_t start_ns);

    enum row_summing summing;
    /* For SUMMING_JOINS. The key is a hash, so `join` checks the rows; false leaves them apart. */
    uint64_t (*key)(const void *row);
    bool (*join)(void *sum, const void *row);
    /* Only for rows that add up to a state, such as what is allocated. Those from before a window
     * are clipped and then joined, by `key` and `join`, and dropped if this finds nothing left. */
    bool (*is_void)(const void *row);

    /* For facts that a long run may add without end. Eviction leaves the first and the last so
     * many.
     */
    unsigned most_kept;
};

struct schema {
    const char *name;
    enum table_kind kind;
    unsigned index; /* in store->tables */
    size_t row_size, field_count;
    const struct field *fields;
    const struct table_rules *rules; /* never NULL */
};

extern struct schema text_schema;

#define FIELD_NAME(member) #member
#define FIELD_OF(member, ...)                                                                      \
    {                                                                                              \
        FIELD_NAME(member), offsetof(row_type, member), sizeof(((row_type *)0)->member),           \
            _Generic(((row_type *)0)->member, bool                                                 \
                     : true, default                                                               \
                     : false),                                                                     \
            __VA_ARGS__                                                                            \
    }
/* An integer, enum, bool or double. A reader cannot check an enum's range: its users must. */
#define FIELD_NUMBER(member) FIELD_OF(member, false, false, NULL)
/* A number that is close to that of the row before. */
#define FIELD_NEAR(member) FIELD_OF(member, true, false, NULL)
/* Nanoseconds since the start of the run. */
#define FIELD_TIME(member) FIELD_OF(member, true, true, NULL)
#define FIELD_TEXT(member) FIELD_OF(member, false, false, &text_schema)
#define FIELD_ROW(member, table) FIELD_OF(member, false, false, &table##_schema)
#define FIELD_NEAR_ROW(member, table) FIELD_OF(member, true, false, &table##_schema)

/* Only schemas.c defines the schemas. */
#ifndef TABLE_DEFINITION
#define TABLE_DEFINITION(name, kind, ...)
#define TABLE_RULES_DEFINITION(name, ...)
#endif

/* For struct NAME, declares NAME_at(), NAME_end(), NAME_add(), NAME_intern(), which finds an equal
 * row or adds one, and NAME_edit(), whose changes are saved with the next chunk. */
#define TABLE(name, kind, ...)                                                                     \
    extern struct schema name##_schema;                                                            \
    TABLE_DEFINITION(name, kind, __VA_ARGS__)                                                      \
    static inline const struct name *name##_at(const struct store *store, row_id id)               \
    {                                                                                              \
        return (const struct name *)store->tables[name##_schema.index].rows + id;                  \
    }                                                                                              \
    static inline row_id name##_end(const struct store *store)                                     \
    {                                                                                              \
        return store->tables[name##_schema.index].end;                                             \
    }                                                                                              \
    static inline row_id name##_add(struct store *store, const struct name *row)                   \
    {                                                                                              \
        return store_add(store, &name##_schema, row);                                              \
    }                                                                                              \
    static inline row_id name##_intern(struct store *store, const struct name *row)                \
    {                                                                                              \
        return store_intern(store, &name##_schema, row);                                           \
    }                                                                                              \
    static inline struct name *name##_edit(struct store *store, row_id id)                         \
    {                                                                                              \
        return store_edit(store, &name##_schema, id);                                              \
    }                                                                                              \
    typedef row_id name##_id

/* May follow a TABLE(), with designated members of struct table_rules. */
#define TABLE_RULES(name, ...)                                                                     \
    TABLE_RULES_DEFINITION(name, __VA_ARGS__)                                                      \
    extern struct schema name##_schema

/* `row` points at each row of the table in turn, which must not grow meanwhile. */
#define table_for_each(row, name, store)                                                           \
    for (const struct name *row = name##_at(store, 1),                                             \
                           *row##_end_ = name##_at(store, name##_end(store));                      \
         row < row##_end_; row++)

/* Every schema, each after those that it refers to. */
const struct schema *const *schemas_in_order(size_t *count);

static inline uint64_t field_get(const struct field *field, const void *row)
{
    const char *at = (const char *)row + field->offset;
    uint64_t value = 0;
    if (field->size == 4)
        memcpy(&value, at, 4);
    else if (field->size == 8)
        memcpy(&value, at, 8);
    else
        memcpy(&value, at, field->size);
    return value;
}

static inline void field_set(const struct field *field, void *row, uint64_t value)
{
    char *at = (char *)row + field->offset;
    if (field->size == 4)
        memcpy(at, &value, 4);
    else if (field->size == 8)
        memcpy(at, &value, 8);
    else
        memcpy(at, &value, field->size);
}

static inline void *table_row(const struct store *store, const struct schema *schema, row_id id)
{
    return (char *)store->tables[schema->index].rows + id * schema->row_size;
}

/* With row 0. It is the table's end, unless rows were evicted. */
static inline row_id table_count(const struct store *store, const struct schema *schema)
{
    return store->tables[schema->index].end - store->tables[schema->index].spare;
}

/* The id of the row that has `age_rank` older ones, row 0 among them. */
static inline row_id table_id(const struct store *store, const struct schema *schema,
                              row_id age_rank)
{
    const row_id *by_age = store->tables[schema->index].by_age;
    return by_age ? by_age[age_rank] : age_rank;
}
