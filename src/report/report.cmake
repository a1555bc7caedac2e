dwell_registry(views src/report/views/*.c)
dwell_registry(summary_parts src/report/summary/*.c)
