dwell_use(zstd)
dwell_registry(table_headers "/src/(store/tables/.*)$" "#include \"%\"" src/store/tables/*.h
               src/store/tables/*/*.h)
