dwell_use_packages(libelf libdw libzstd liblzma)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
target_link_libraries(${layer} PUBLIC ${DEFLATE_LIBRARY})
