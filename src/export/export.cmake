dwell_registry(exporters "([a-z_]+)\\.c$" "ENTRY(%)" src/export/formats/*.c)
dwell_use(z)
dwell_use_optional(curl pyroscope/without_curl.c pyroscope/client.c)
dwell_use_optional(sqlite3 sqlite/without_sqlite3.c formats/sqlite.c sqlite/database.c
                   sqlite/measurements.c sqlite/names.c)
