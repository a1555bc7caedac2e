dwell_registry(views "view_([a-z_]+)\\.c$" "ENTRY(%)" src/analysis/*/view_*.c src/report/view_*.c)
dwell_registry(summary_parts "summary_([a-z_]+)\\.c$" "ENTRY(%)" src/analysis/*/summary_*.c)
