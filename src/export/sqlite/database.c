#include "export/sqlite/database.h"

#include "base/buffer.h"
#include "base/system/library.h"
#include "table/json.h"

#include <sqlite3.h>
#include <string.h>

#define SQLITE_FUNCTIONS(each)                                                                     \
    each(sqlite3_open) each(sqlite3_close) each(sqlite3_exec) each(sqlite3_errmsg)                 \
        each(sqlite3_prepare_v2) each(sqlite3_finalize) each(sqlite3_step) each(sqlite3_reset)     \
            each(sqlite3_bind_int64) each(sqlite3_bind_double) each(sqlite3_bind_text)             \
                each(sqlite3_bind_null) each(sqlite3_bind_parameter_count) each(sqlite3_serialize) \
                    each(sqlite3_free)
LAZY_LIBRARY(sqlite, SONAME_SQLITE3, SQLITE_FUNCTIONS)

static void check(struct database *database, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE && !database->error)
        database->error = error_new("SQLite: %s", sqlite.sqlite3_errmsg(database->connection));
}

struct error *database_open(struct database *database, const struct store *store)
{
    *database = (struct database){.store = store};
    TRY(sqlite_load());
    check(database, sqlite.sqlite3_open(":memory:", &database->connection));
    database_execute(database, "BEGIN");
    return TAKE(database->error);
}

void database_close(struct database *database)
{
    if (!database->connection)
        return;
    sqlite.sqlite3_finalize(database->insert);
    sqlite.sqlite3_close(database->connection);
    error_free(database->error);
}

void database_execute(struct database *database, const char *sql)
{
    if (!database->error)
        check(database, sqlite.sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

void database_table(struct database *database, const char *name, const char *columns)
{
    AUTO_FREE char *create = xformat("CREATE TABLE %s %s", name, columns);
    database_execute(database, create);
    AUTO(buffer_free) struct buffer insert = {0};
    buffer_printf(&insert, "INSERT INTO %s VALUES (?", name);
    for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
        buffer_append_text(&insert, ",?");
    buffer_append_byte(&insert, ')');
    sqlite.sqlite3_finalize(database->insert);
    check(database, sqlite.sqlite3_prepare_v2(database->connection, buffer_text(&insert), -1,
                                              &database->insert, NULL));
}

static void end_column(struct database *database, int result)
{
    check(database, result);
    if (database->error || database->column < sqlite.sqlite3_bind_parameter_count(database->insert))
        return;
    database->column = 0;
    check(database, sqlite.sqlite3_step(database->insert));
    sqlite.sqlite3_reset(database->insert);
}

void put_if(struct database *database, bool is_known, uint64_t value)
{
    int column = ++database->column;
    end_column(database,
               is_known ? sqlite.sqlite3_bind_int64(database->insert, column, (sqlite3_int64)value)
                        : sqlite.sqlite3_bind_null(database->insert, column));
}

void put_integer(struct database *database, uint64_t value)
{
    put_if(database, true, value);
}

void put_nonzero(struct database *database, uint64_t value)
{
    put_if(database, value != 0, value);
}

void put_real(struct database *database, double value)
{
    end_column(database, sqlite.sqlite3_bind_double(database->insert, ++database->column, value));
}

void put_string(struct database *database, const char *text)
{
    /* Readers take a text for UTF-8, and some fail on one that is not. */
    json_t *valid = json_of_text(text && *text ? text : NULL);
    end_column(database, sqlite.sqlite3_bind_text(database->insert, ++database->column,
                                                  json_string_value(valid), -1, SQLITE_TRANSIENT));
    json_decref(valid);
}

void put_text(struct database *database, text_id text)
{
    put_string(database, text_at(database->store, text));
}

struct error *database_write(struct database *database, FILE *stream)
{
    database_execute(database, "COMMIT");
    if (database->error)
        return TAKE(database->error);
    sqlite3_int64 size = 0;
    unsigned char *image = sqlite.sqlite3_serialize(database->connection, "main", &size, 0);
    if (!image)
        return error_new("the database of %lld bytes is too large; narrow the query", size);
    fwrite(image, 1, (size_t)size, stream);
    sqlite.sqlite3_free(image);
    return NULL;
}
