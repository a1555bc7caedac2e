# Any dwell can pack itself for another host: see portable/dwell-pack.in. The target `portable`
# packs a whole installation.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
check_c_source_compiles("int main(void) { return 0; }" DWELL_HAS_STATIC_LIBC)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(DWELL_HAS_STATIC_LIBC)
  add_executable(dwell-launcher portable/launcher.c)
  target_include_directories(dwell-launcher PRIVATE src)
  target_link_options(dwell-launcher PRIVATE -static -s)
  add_dependencies(dwell dwell-launcher)
  install(TARGETS dwell-launcher DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
endif()

set(portable_name dwell-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(lazy_sonames "libcapstone.so.4 libcurl.so.4 libdebuginfod.so.1 libedit.so.2 libpfm.so.4 libsqlite3.so.0 libncursesw.so.6")
set(linked_archives ${IBERTY_LIBRARY})
configure_file(portable/dwell-pack.in dwell-pack @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/dwell-pack DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)

set(staged ${PROJECT_BINARY_DIR}/staged)
add_custom_target(portable
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${staged}
  COMMAND ${CMAKE_COMMAND} --install . --prefix ${staged} --strip > /dev/null
  COMMAND ${CMAKE_COMMAND} -E env DWELL_SYSROOT=${CMAKE_SYSROOT}
          ${staged}/${CMAKE_INSTALL_LIBDIR}/dwell/dwell-pack > ${staged}/archive
  COMMAND ${CMAKE_COMMAND} -E rename ${staged}/archive ${portable_name}.tar.gz
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${staged}
  COMMENT "Packing ${portable_name}.tar.gz")
