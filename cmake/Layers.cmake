# Makes one library of each folder of src/. A library sees the headers of its own folder and of
# those before it, so an include that points upward does not compile.
#
# A folder names the outside libraries that it needs in its own *.cmake files, where ${layer} is
# its target.
function(dwell_layers)
  set(below dwell_settings)
  foreach(folder IN LISTS ARGV)
    set(layer dwell_${folder})
    set(home ${PROJECT_SOURCE_DIR}/src/${folder})
    set(view ${PROJECT_BINARY_DIR}/layers/${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${home}/*.c)
    file(GLOB setups CONFIGURE_DEPENDS ${home}/*.cmake)
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${home} ${view}/${folder} SYMBOLIC)

    if(sources)
      add_library(${layer} STATIC ${sources})
      set_target_properties(${layer} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${view})
      set(scope PUBLIC)
    else()
      add_library(${layer} INTERFACE)
      set(scope INTERFACE)
    endif()
    target_include_directories(${layer} ${scope} ${view})
    target_link_libraries(${layer} ${scope} ${below})
    foreach(setup IN LISTS setups)
      include(${setup})
    endforeach()
    set(below ${layer})
  endforeach()
endfunction()

# Links ${layer} against the named pkg-config modules.
function(dwell_use_packages)
  foreach(package IN LISTS ARGV)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(${layer} PUBLIC PkgConfig::${package})
  endforeach()
endfunction()

add_library(dwell_settings INTERFACE)
target_include_directories(dwell_settings INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(dwell_settings INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
if(DWELL_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(dwell_settings INTERFACE ${sanitize})
  target_link_options(dwell_settings INTERFACE ${sanitize})
endif()
