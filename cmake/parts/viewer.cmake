# The viewer's tests need this program, and its benchmark builds it on demand.
add_executable(generate-recording tests/page/generator/generate.c)
target_link_libraries(generate-recording PRIVATE dwell_store)
if(NOT DWELL_TESTS)
  set_target_properties(generate-recording PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
