find_library(ZYDIS_LIBRARY Zydis REQUIRED)
target_link_libraries(${layer} PUBLIC ${ZYDIS_LIBRARY})
