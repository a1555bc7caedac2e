dwell_registry(importers src/import/formats/*.c)
