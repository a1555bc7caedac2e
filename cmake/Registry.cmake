# Writes generated/NAME.inc with one line ENTRY(stem) for each file that matches PATTERN, so that
# adding a command, a view or a format means adding one file. A third argument replaces the line;
# in it, % stands for the stem.
function(dwell_registry name pattern)
  set(line "ENTRY(%)")
  if(ARGC GREATER 2)
    set(line "${ARGV2}")
  endif()
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set(text "")
  foreach(file IN LISTS files)
    get_filename_component(stem ${file} NAME_WE)
    string(REPLACE "%" ${stem} entry "${line}")
    string(APPEND text "${entry}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "${text}" @ONLY)
endfunction()
