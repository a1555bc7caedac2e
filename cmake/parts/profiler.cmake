# libprofiler.so.0 is installed in dwell's own folder, where it cannot overwrite that of gperftools.
# It binds at load, because lazy binding needs stack that a signal handler may not have, and it is
# never unloaded. Its helper processes borrow a thread's storage, which the stack protector reads.
file(GLOB profiler_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiler/*.c)

# `folder` is "" or "/NAME", below the build folder and below dwell's installed one.
function(dwell_profiler target folder)
  set(home ${CMAKE_INSTALL_LIBDIR}/dwell${folder})
  file(RELATIVE_PATH program /${home} /${CMAKE_INSTALL_BINDIR}/dwell)
  add_library(${target} SHARED ${profiler_sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME profiler SOVERSION 0
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}${folder})
  target_include_directories(${target} PRIVATE src include)
  target_compile_definitions(${target} PRIVATE "DWELL_FROM_LIBRARY=\"${program}\"")
  target_compile_options(${target} PRIVATE ${ARGN} -O2 -fvisibility=hidden -fno-stack-protector)
  target_link_libraries(${target} PRIVATE dwell_any_glibc gcc_eh gcc)
  target_link_options(${target} PRIVATE ${ARGN} LINKER:--wrap=_dl_find_object)
  add_dependencies(dwell ${target})
  install(TARGETS ${target} DESTINATION ${home})

  set(profiler_headers ${PROJECT_SOURCE_DIR}/include)
  configure_file(profiler/libprofiler.pc.in .${folder}/pkgconfig/libprofiler.pc @ONLY)
  file(RELATIVE_PATH headers /${home} /${CMAKE_INSTALL_LIBDIR}/dwell/include)
  set(profiler_headers "\${libdir}/${headers}")
  configure_file(profiler/libprofiler.pc.in generated/${target}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/generated/${target}.pc DESTINATION ${home}/pkgconfig
          RENAME libprofiler.pc)
endfunction()

dwell_profiler(profiler "")
install(DIRECTORY include/gperftools DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell/include)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(CMAKE_REQUIRED_FLAGS -m32)
  check_c_source_compiles("#include <errno.h>\nint main(void) { return errno; }" DWELL_HAS_M32)
  unset(CMAKE_REQUIRED_FLAGS)
  if(DWELL_HAS_M32)
    dwell_profiler(profiler32 /lib32 -m32)
  endif()
endif()
