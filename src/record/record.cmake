dwell_registry(collectors "([a-z_]+)/collector\\.c$" "ENTRY(%)" src/collect/*/collector.c)
foreach(collector agent calls code counters gperftools probe)
  target_link_libraries(${layer} INTERFACE $<LINK_ONLY:dwell_collect_${collector}>)
endforeach()
