# Makes "profile.pb-c.h" and its code, which both the importer and the exporter of pprof use.
set(pprof_code ${PROJECT_BINARY_DIR}/generated/profile.pb-c)
add_custom_command(OUTPUT ${pprof_code}.c ${pprof_code}.h
  COMMAND ${PROTOC_C} --proto_path=${home}/foreign/pprof --c_out=${PROJECT_BINARY_DIR}/generated
          profile.proto
  DEPENDS ${home}/foreign/pprof/profile.proto)
target_sources(${layer} PRIVATE ${pprof_code}.c ${pprof_code}.h)
dwell_use(protobuf-c)
