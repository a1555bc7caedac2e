#include "export/exporter.h"
#include "export/sqlite/tables.h"
#include "query/heap/metrics.h"

static const char views[] =
    "PRAGMA user_version = 1;\n"
    "CREATE INDEX samples_by_stack ON samples (stack);\n"
    "CREATE VIEW stack_frames (stack, height, function, file, line, inlined) AS\n"
    "  WITH RECURSIVE walk (stack, height, frame) AS (\n"
    "    SELECT id, 0, id FROM stacks WHERE id IN (SELECT stack FROM samples\n"
    "      UNION SELECT stack FROM contention UNION SELECT stack FROM memory_accesses)\n"
    "    UNION ALL\n"
    "    SELECT stack, height + 1, caller FROM walk JOIN stacks ON id = frame\n"
    "      WHERE caller IS NOT NULL)\n"
    "  SELECT stack, height, function, file, line, inlined FROM walk JOIN stacks ON id = frame;\n"
    "CREATE VIEW function_totals (function, name, metric, self, total) AS\n"
    "  SELECT function, name, metric, SUM(weight * (height = 0)), SUM(weight)\n"
    "  FROM (SELECT stack, function, MIN(height) AS height FROM stack_frames GROUP BY 1, 2)\n"
    "  JOIN (SELECT stack, metric, SUM(weight) AS weight FROM samples GROUP BY 1, 2)\n"
    "    USING (stack)\n"
    "  JOIN functions ON id = function\n"
    "  GROUP BY function, metric;\n";

static struct error *write_sqlite(const struct query *query, FILE *stream)
{
    const struct query whole = query_with_heap(query);
    AUTO(database_close) struct database database;
    TRY(database_open(&database, whole.store));
    sqlite_add_names(&database, &whole);
    sqlite_add_measurements(&database, &whole);
    database_execute(&database, views);
    return database_write(&database, stream);
}

const struct exporter exporter_sqlite = {
    .name = "sqlite",
    .summary = "A database of all that was measured, for questions in SQL",
    .is_binary = true,
    .write = write_sqlite,
};
