find_library(IBERTY_LIBRARY iberty REQUIRED)
target_link_libraries(${layer} PUBLIC ${IBERTY_LIBRARY})
