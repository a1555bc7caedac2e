# Writes generated/NAME.inc with one LINE for each file that matches the globs, so that adding a
# command, a view or a format means adding one file. In LINE, % stands for what the parentheses of
# PATTERN match in the file's path. The lines are sorted.
function(dwell_registry name pattern line)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(entries "")
  foreach(file IN LISTS files)
    string(REGEX MATCH ${pattern} matched ${file})
    string(REPLACE "%" ${CMAKE_MATCH_1} entry "${line}")
    list(APPEND entries "${entry}")
  endforeach()
  list(SORT entries)
  list(JOIN entries "\n" text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "${text}\n" @ONLY)
endfunction()
