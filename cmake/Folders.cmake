# dwell_folder(SIDE FOLDER USED...) makes a library of a folder of src/, with its subfolders unless
# they are libraries already. It sees its own headers and those of the folders that it uses,
# directly or not, so any other include does not compile. It may use common folders and those of
# its own side; only the top may use both sides.
#
# A folder names the outside libraries that it needs in its own *.cmake files, where ${layer} is
# its target and ${home} its path.
function(dwell_folder side folder)
  string(REPLACE "/" "_" layer dwell_${folder})
  set(home ${PROJECT_SOURCE_DIR}/src/${folder})
  set(view ${PROJECT_BINARY_DIR}/layers/${layer})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${home} ${view}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${home}/*.c)
  list(FILTER sources EXCLUDE REGEX "/without_[a-z0-9]+\\.c$")
  get_property(taken GLOBAL PROPERTY dwell_sources)
  list(REMOVE_ITEM sources "${taken}" ${taken})
  set_property(GLOBAL APPEND PROPERTY dwell_sources ${sources})
  set_property(GLOBAL APPEND PROPERTY dwell_${side}_folders ${layer})
  add_library(${layer} STATIC ${sources})
  set_target_properties(${layer} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${view} DWELL_SIDE ${side})
  target_include_directories(${layer} PUBLIC ${view})
  target_link_libraries(${layer} PUBLIC dwell_settings)
  target_compile_options(${layer} PRIVATE ${quick_compiling})

  foreach(used IN LISTS ARGN)
    string(REPLACE "/" "_" library dwell_${used})
    get_target_property(used_side ${library} DWELL_SIDE)
    if(NOT side STREQUAL "top" AND NOT used_side MATCHES "^(common|${side})$")
      message(FATAL_ERROR "src/${folder} is on the ${side} side, and may not use src/${used}")
    endif()
    target_link_libraries(${layer} PUBLIC ${library})
  endforeach()
  file(GLOB setups CONFIGURE_DEPENDS ${home}/*.cmake)
  foreach(setup IN LISTS setups)
    include(${setup})
  endforeach()
endfunction()

# Gives ${layer} libraries of Libraries.cmake.
function(dwell_use)
  list(TRANSFORM ARGV PREPEND outside::)
  target_link_libraries(${layer} PUBLIC ${ARGV})
endfunction()

# dwell_use_optional(LIBRARY STAND_IN FILE...): where the library is missing, the stand-in is compiled
# in place of the files that need it.
function(dwell_use_optional library stand_in)
  set_property(GLOBAL APPEND PROPERTY dwell_stand_ins ${home}/${stand_in})
  if(TARGET outside::${library})
    dwell_use(${library})
  else()
    list(TRANSFORM ARGN PREPEND ${home}/)
    set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
    target_sources(${layer} PRIVATE ${home}/${stand_in})
  endif()
endfunction()

# These spare a third of the compiler's time, and change no instruction. The debug information keeps
# functions and lines, and only a build of the type Debug has variables too. Tracing each token
# through macros serves only warnings.
set(quick_compiling $<$<CONFIG:RelWithDebInfo>:-g1>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT DWELL_WERROR)
  list(APPEND quick_compiling -ftrack-macro-expansion=0)
endif()
# A line for each file would start CMake a thousand times, and a static library need wait for none.
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

add_library(dwell_settings INTERFACE)
target_include_directories(dwell_settings INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(dwell_settings INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
check_symbol_exists(closefrom unistd.h DWELL_HAS_CLOSEFROM)
if(NOT DWELL_HAS_CLOSEFROM)
  target_compile_options(dwell_settings INTERFACE
                         -include${PROJECT_SOURCE_DIR}/src/base/system/old_glibc.h)
  target_link_libraries(dwell_settings INTERFACE rt)
endif()
if(DWELL_FUZZ)
  target_compile_options(dwell_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(DWELL_SANITIZE OR DWELL_FUZZ)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(dwell_settings INTERFACE ${sanitize})
  target_link_options(dwell_settings INTERFACE ${sanitize})
endif()

# For the libraries that are loaded into other programs. Those may run on an older glibc than this
# one, whose loader would refuse a symbol of a newer version. So they are not linked with libc, and
# their symbols have no versions. They name the two libraries in which older releases keep some.
add_library(dwell_any_glibc INTERFACE)
target_compile_options(dwell_any_glibc INTERFACE -U_FORTIFY_SOURCE)
target_link_libraries(dwell_any_glibc INTERFACE -l:libdl.so.2 -l:libpthread.so.0)
target_link_options(dwell_any_glibc INTERFACE -nostdlib LINKER:--no-as-needed,-z,now,-z,nodelete)
