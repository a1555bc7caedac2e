dwell_registry(importers "([a-z_]+)\\.c$" "ENTRY(%)" src/import/formats/*.c)
