# For bench/report.py, which builds it.
add_executable(lengthen EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/programs/lengthen.c)
target_link_libraries(lengthen PRIVATE dwell_import)
