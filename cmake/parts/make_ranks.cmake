# bench/merge.py builds this when it needs it.
add_executable(make_ranks EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/programs/make_ranks.c)
target_link_libraries(make_ranks PRIVATE dwell_import)
