#include "table/page/columns.h"

enum {
    LOW_BITS = 0x7f,
    CONTINUES = 0x80,
};

static void append_number(struct packed_column *column, uint64_t number)
{
    struct buffer *plane = column->planes;
    for (; number > LOW_BITS; number >>= 7)
        buffer_append_byte(plane++, (number & LOW_BITS) | CONTINUES);
    buffer_append_byte(plane, (uint8_t)number);
}

/* Its rank among the values that have followed the parent's, or else 0 and the value. */
static void append_successor(struct packed_column *column, uint64_t up, uint64_t value)
{
    column->path.count -= up;
    uint32_t parent = column->path.count ? *vector_last(&column->path) : 0;
    vector_push(&column->path, (uint32_t)value);
    struct map_entry *rank = map_insert(&column->ranks, map_key_pair(parent, (uint32_t)value));
    append_number(column, rank->value);
    if (!rank->value) {
        append_number(column, value);
        rank->value = ++map_insert(&column->successor_counts, parent)->value;
    }
}

void packed_append(struct packed_table *table, const uint64_t *values)
{
    for (size_t i = 0; table->columns[i].name; i++) {
        struct packed_column *column = &table->columns[i];
        uint64_t value = values[i], last = column->last;
        if (column->flags & PACK_SUCCESSOR)
            append_successor(column, values[0], value);
        else if (column->flags & PACK_DELTA)
            append_number(column, value >= last ? 2 * (value - last) : 2 * (last - value) - 1);
        else
            append_number(column, value);
        column->last = value;
    }
    table->rows++;
}

static json_t *finish_column(struct packed_column *column, struct buffer *body)
{
    json_t *planes = json_array();
    for (size_t i = 0; i < LENGTH(column->planes) && column->planes[i].size; i++) {
        json_array_append_new(planes, json_integer((json_int_t)body->size));
        buffer_append(body, column->planes[i].data, column->planes[i].size);
        buffer_free(&column->planes[i]);
    }
    vector_free(&column->path);
    map_free(&column->ranks);
    map_free(&column->successor_counts);
    return json_pack("{so sb sb sb}", "planes", planes, "wide", column->flags & PACK_WIDE, "delta",
                     column->flags & PACK_DELTA, "successor", column->flags & PACK_SUCCESSOR);
}

json_t *packed_finish(struct packed_table *table, struct buffer *body)
{
    json_t *columns = json_object();
    for (struct packed_column *column = table->columns; column->name; column++)
        json_object_set_new(columns, column->name, finish_column(column, body));
    return json_pack("{sI so}", "rows", (json_int_t)table->rows, "columns", columns);
}
