# The program as it is built where every optional library is missing. The stand-ins are linked
# first, so the files that they replace are never taken, unless a stand-in lacks a function.
if(DWELL_TESTS)
  get_property(stand_ins GLOBAL PROPERTY dwell_stand_ins)
  add_executable(dwell-without-libraries src/main.c ${stand_ins})
  target_link_libraries(dwell-without-libraries PRIVATE dwell_cli)
endif()
