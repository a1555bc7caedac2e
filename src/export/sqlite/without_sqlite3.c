/* In place of this folder and formats/sqlite.c. */
#include "base/system/library.h"
#include "export/exporter.h"

static struct error *refuse(const struct query *query, FILE *stream)
{
    (void)query, (void)stream;
    return library_left_out("SQLite");
}

const struct exporter exporter_sqlite = {
    .name = "sqlite",
    .summary = "Not in this dwell, which was built without SQLite",
    .is_binary = true,
    .write = refuse,
};
