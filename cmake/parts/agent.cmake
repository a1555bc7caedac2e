# The agent is loaded into other programs, so it takes none of the sanitizers' flags. It binds at
# load, because lazy binding is not safe in a signal handler, and it is never unloaded.
file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/agent/*.c
     ${PROJECT_SOURCE_DIR}/agent/heap/*.c ${PROJECT_SOURCE_DIR}/agent/python/*.c
     ${PROJECT_SOURCE_DIR}/src/collect/python/walk/*.c)
add_library(dwell-agent MODULE ${agent_sources})
target_include_directories(dwell-agent PRIVATE agent src include)
target_compile_options(dwell-agent PRIVATE -O2 -fvisibility=hidden -fno-plt
                       -fasynchronous-unwind-tables -fno-omit-frame-pointer)
target_link_libraries(dwell-agent PRIVATE dwell_any_glibc gcc)
add_dependencies(dwell dwell-agent)

# What LD_PRELOAD names: a folder for each value that a loader gives $PLATFORM. See
# src/collect/agent/area.h.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(platforms_64 x86_64 haswell xeon_phi)
  set(platforms_32 i686 i586)
else()
  set(platforms_64 aarch64)
  set(platforms_32 v8l)
endif()
set(preload ${PROJECT_BINARY_DIR}/libdwell-preload/before-libasan.so)
foreach(platform IN LISTS platforms_64)
  file(MAKE_DIRECTORY ${preload}/${platform})
  file(CREATE_LINK ../../../libdwell-agent.so ${preload}/${platform}/libdwell-agent.so SYMBOLIC)
endforeach()
# For a script that expands the variable itself, to nothing.
file(CREATE_LINK ../../libdwell-agent.so ${preload}/libdwell-agent.so SYMBOLIC)
add_library(empty32 OBJECT agent/empty32/image.c)
foreach(platform IN LISTS platforms_32)
  file(MAKE_DIRECTORY ${preload}/${platform})
  add_custom_command(OUTPUT ${preload}/${platform}/libdwell-agent.so
    COMMAND ${CMAKE_OBJCOPY} -O binary -j .image $<TARGET_OBJECTS:empty32>
            ${preload}/${platform}/libdwell-agent.so
    DEPENDS empty32 $<TARGET_OBJECTS:empty32>)
  list(APPEND empty_libraries ${preload}/${platform}/libdwell-agent.so)
endforeach()
add_custom_target(empty-libraries DEPENDS ${empty_libraries})
add_dependencies(dwell-agent empty-libraries)

install(DIRECTORY ${PROJECT_BINARY_DIR}/libdwell-preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
install(TARGETS dwell-agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
install(FILES include/dwell.h include/dwell.f90 TYPE INCLUDE)

# The agent's collector looks for it beside the running program, which may be a unit test.
if(DWELL_TESTS)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  file(CREATE_LINK ../libdwell-agent.so ${PROJECT_BINARY_DIR}/tests/libdwell-agent.so SYMBOLIC)
endif()
