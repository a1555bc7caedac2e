# Any dwell can pack itself for another host: see portable/dwell-pack.in. The target `portable`
# packs a whole installation.
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
check_c_source_compiles("int main(void) { return 0; }" DWELL_HAS_STATIC_LIBC)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(DWELL_HAS_STATIC_LIBC)
  add_executable(dwell-launcher portable/launcher.c)
  target_include_directories(dwell-launcher PRIVATE src)
  target_link_options(dwell-launcher PRIVATE -static -s)
  add_dependencies(dwell dwell-launcher)
  install(TARGETS dwell-launcher DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
else()
  dwell_lacks("the static C library is missing" "`make portable`" libc6-dev glibc-static)
endif()

set(portable_name dwell-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
get_property(lazy_sonames GLOBAL PROPERTY dwell_lazy_libraries)
list(TRANSFORM lazy_sonames REPLACE ".*/" "")
list(JOIN lazy_sonames " " lazy_sonames)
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
  DEPENDS dwell
  COMMENT "Packing ${portable_name}.tar.gz")
