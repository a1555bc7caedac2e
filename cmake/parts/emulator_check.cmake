# Checks the emulator against single-stepping, for the tests and for bench/emulator.py.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND TARGET outside::Zydis)
  add_executable(emulator-check tests/emulate/stepping/check.c tests/emulate/stepping/tracee.c)
  target_link_libraries(emulator-check PRIVATE dwell_collect_probe)
  if(NOT DWELL_TESTS)
    set_target_properties(emulator-check PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
