dwell_use_packages(libzstd)
dwell_registry(table_headers src/format/tables/*.h "#include \"format/tables/%.h\"")
