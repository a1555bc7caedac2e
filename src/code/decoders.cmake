# Both decoders are loaded on first use, so only their headers are needed here.
find_file(zydis_header Zydis/Zydis.h REQUIRED)
file(STRINGS ${zydis_header} zydis_version REGEX "define ZYDIS_VERSION .*0x")
string(REGEX MATCH "0x000(.)000(.)" zydis_version "${zydis_version}")
target_compile_definitions(${layer} PUBLIC
                           ZYDIS_SONAME="libZydis.so.${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
