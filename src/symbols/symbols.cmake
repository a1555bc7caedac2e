# Its other headers have common names, such as sort.h, and so no other folder is to see them.
target_link_libraries(${layer} PRIVATE outside::iberty)
dwell_use_optional(debuginfod without_debuginfod.c download.c)
