set_source_files_properties(${home}/system/install.c PROPERTIES COMPILE_DEFINITIONS
  "DWELL_VERSION=\"${PROJECT_VERSION}\";DWELL_LIBDIR=\"${CMAKE_INSTALL_LIBDIR}/dwell\"")
