# The agent is loaded into other programs, so it takes none of the sanitizers' flags. It binds at
# load, because lazy binding is not safe in a signal handler, and it is never unloaded.
file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/agent/*.c)
add_library(dwell-agent MODULE ${agent_sources})
target_include_directories(dwell-agent PRIVATE src include)
target_compile_options(dwell-agent PRIVATE -O2 -fvisibility=hidden -fno-plt
                       -fasynchronous-unwind-tables)
target_link_libraries(dwell-agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(dwell-agent PRIVATE LINKER:-z,now,-z,nodelete,-z,defs)
add_dependencies(dwell dwell-agent)

install(TARGETS dwell-agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
install(FILES include/dwell.h include/dwell.f90 TYPE INCLUDE)
