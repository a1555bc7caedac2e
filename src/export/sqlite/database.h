/* An SQLite database in memory, which is filled row by row and then written out. */
#pragma once

#include "base/error.h"
#include "store/store.h"

struct database {
    struct sqlite3 *connection;
    struct sqlite3_stmt *insert;
    const struct store *store;
    int column;
    struct error *error; /* the first; what follows it does nothing */
};

/* Use AUTO(database_close). */
MUST_USE struct error *database_open(struct database *database, const struct store *store);
void database_close(struct database *database);

void database_execute(struct database *database, const char *sql);
/* Creates a table from "(column TYPE, ...)". The rows that follow go to it. */
void database_table(struct database *database, const char *name, const char *columns);

/* Each sets the next column, and the row is stored with its last. */
void put_integer(struct database *database, uint64_t value);
void put_real(struct database *database, double value);
void put_string(struct database *database, const char *text);
/* These store NULL for what is not known: a false `is_known`, a 0, or an empty text. */
void put_if(struct database *database, bool is_known, uint64_t value);
void put_nonzero(struct database *database, uint64_t value);
void put_text(struct database *database, text_id text);

MUST_USE struct error *database_write(struct database *database, FILE *stream);
