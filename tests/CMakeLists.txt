# tests/AREA/NAME_test.c is a cmocka program; the other C files beside it are its helpers.
# tests/AREA/NAME_test.py drives the built program. Both are known to CTest as AREA.NAME.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(environment DWELL_BUILD=${PROJECT_BINARY_DIR} DWELL_SOURCE=${PROJECT_SOURCE_DIR}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1 DEBUGINFOD_URLS=)

# Live tests that also run under the sanitizers, whose runtime cannot be preloaded or traced.
set(sanitized annotate.annotate cluster.merge counters.stat export.formats format.released
    harm.inheritance import.gmon import.pprof import.text recording.sampling report.printing
    viewer.command viewer.graphs)

file(GLOB tests CONFIGURE_DEPENDS */*_test.c */*_test.py)
foreach(file IN LISTS tests)
  string(REGEX MATCH "([^/]+)/([^/]+)_test\\.(c|py)$" matched ${file})
  set(area ${CMAKE_MATCH_1})
  set(name ${area}.${CMAKE_MATCH_2})
  if(CMAKE_MATCH_3 STREQUAL "py")
    add_test(NAME ${name} COMMAND Python3::Interpreter ${file} -v)
    set(label live)
    if(name IN_LIST sanitized)
      set(label sanitized)
    endif()
  else()
    if(NOT TARGET helpers_${area})
      file(GLOB helpers CONFIGURE_DEPENDS ${area}/*.c support/*.c)
      list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
      add_library(helpers_${area} STATIC ${helpers})
      target_include_directories(helpers_${area} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
      target_link_libraries(helpers_${area} PUBLIC dwell_cli PkgConfig::cmocka)
    endif()
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE helpers_${area})
    add_test(NAME ${name} COMMAND ${name})
    set(label unit)
  endif()
  set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT "${environment}" TIMEOUT 400)
endforeach()
