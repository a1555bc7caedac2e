dwell_registry(exporters "([a-z_]+)\\.c$" "ENTRY(%)" src/export/formats/*.c)
