# The viewer's engine: the reading side as WebAssembly, whatever the program itself is built for and
# with. See engine/engine.h. `dwell view` finds it beside the program, and says so if it is missing.
file(GLOB engine_own CONFIGURE_DEPENDS engine/*.c engine/libraries/*.c)
set(engine_commands diff explain report whatif)
list(TRANSFORM engine_commands REPLACE ".+" "src/cli/commands/\\0.c")
dwell_registry(engine_commands "([a-z_]+)\\.c$" "ENTRY(%)" ${engine_commands} engine/plot.c)

dwell_registry(plots "page_([a-z_]+)\\.c$" "ENTRY(%)" src/analysis/*/page_*.c src/page/page_*.c)

# Never built, but this tells clang-tidy and editors how to read the files.
add_library(engine-sources OBJECT EXCLUDE_FROM_ALL ${engine_own})
target_include_directories(engine-sources PRIVATE src engine ${PROJECT_BINARY_DIR}/generated)

get_property(can_bundle GLOBAL PROPERTY dwell_can_bundle)
find_program(WASM_CC clang)
find_program(WASM_LD wasm-ld)
find_file(WASI_LIBC libc.a PATHS /usr/lib/wasm32-wasi NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(WASM_CC)
  execute_process(COMMAND ${WASM_CC} --target=wasm32-wasi -print-libgcc-file-name
                  OUTPUT_VARIABLE wasm_builtins OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT WASM_LD OR NOT WASI_LIBC OR NOT EXISTS "${wasm_builtins}" OR NOT can_bundle)
  dwell_lacks("it needs a compiler for WebAssembly, and an esbuild that knows ES2022" "`dwell view`"
              "esbuild, clang, lld, wasi-libc and libclang-rt-dev-wasm32"
              "their equivalents")
  return()
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/analysis/*.c src/query/*.c src/report/*.c
     src/store/packed/*.c src/store/profile/*.c)
file(GLOB engine_parts CONFIGURE_DEPENDS ${engine_commands} src/base/*.c src/base/text/*.c
     src/store/*.c src/table/*.c src/table/page/*.c src/page/page_*.c)
# These read files or print text, and engine/ has what takes their place.
list(APPEND engine_sources ${engine_parts})
list(FILTER engine_sources EXCLUDE REGEX
     "/(code_file|disk_source|listing|listing_text|output|release)\\.c$")
foreach(source base/system/file cli/comparing cli/option cli/reading code/flow_graph code/loop_nest
               code/routine process/events/generic_events)
  list(APPEND engine_sources ${PROJECT_SOURCE_DIR}/src/${source}.c)
endforeach()

# Two headers of the system are used that name no library: jansson's, and the kernel's of events.
find_path(KERNEL_INCLUDE asm/types.h REQUIRED)
set(wasm_flags --target=wasm32-wasi -O2 -mbulk-memory -mnontrapping-fptoint -msign-ext
    -ftls-model=local-exec -D_Thread_local=)
foreach(source IN LISTS engine_sources engine_own)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(REPLACE "/" "-" object ${name}.o)
  set(object ${PROJECT_BINARY_DIR}/engine/${object})
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${WASM_CC} ${wasm_flags} -std=gnu17 -D_GNU_SOURCE -Wall
            ${werror} -isystem ${PROJECT_SOURCE_DIR}/engine/include -I${PROJECT_SOURCE_DIR}/src
            -I${PROJECT_SOURCE_DIR}/engine -I${PROJECT_BINARY_DIR}/generated
            -idirafter ${jansson_INCLUDE} -idirafter ${KERNEL_INCLUDE}
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source} DEPFILE ${object}.d
    COMMENT "Building ${name} for the viewer" VERBATIM)
  list(APPEND engine_objects ${object})
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/engine)

# The stack lies first, so that an overflow traps. Memory may grow to all that 32 bits address.
set(engine ${PROJECT_BINARY_DIR}/dwell-engine.wasm)
add_custom_command(OUTPUT ${engine}
  COMMAND ${WASM_CC} ${wasm_flags} -mexec-model=reactor ${engine_objects} -o ${engine}
          -Wl,--strip-debug,--fatal-warnings,--wrap=profile_free,--stack-first
          -Wl,-z,stack-size=1048576,--max-memory=4294901760
  DEPENDS ${engine_objects}
  COMMENT "Linking the viewer's engine" VERBATIM)
add_custom_target(engine ALL DEPENDS ${engine})
install(FILES ${engine} DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
