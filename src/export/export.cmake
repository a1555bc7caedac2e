dwell_registry(exporters src/export/formats/*.c)
