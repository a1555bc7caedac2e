# Links every object of the common and the reading side, used or not, and nothing of the recording
# side. So the build fails if a reader comes to call the recorder.
if(DWELL_TESTS)
  get_property(common GLOBAL PROPERTY dwell_common_folders)
  get_property(reading GLOBAL PROPERTY dwell_reading_folders)
  add_executable(reader ${PROJECT_SOURCE_DIR}/tests/project/reader.c)
  target_link_libraries(reader PRIVATE
                        -Wl,--whole-archive ${common} ${reading} -Wl,--no-whole-archive)
endif()
