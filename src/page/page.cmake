# Bundles viewer/ into the page's script, its worker's and a style sheet, which page.c embeds.
dwell_use(z)
find_program(ESBUILD esbuild)
execute_process(COMMAND ${ESBUILD} --target=es2022 INPUT_FILE /dev/null RESULT_VARIABLE refusal
                OUTPUT_QUIET ERROR_QUIET)

set(bundle ${PROJECT_BINARY_DIR}/viewer)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/src/*)
set(bundled ${bundle}/worker.js ${bundle}/viewer.js ${bundle}/viewer.css)
if(refusal)
  # The engine is then not built either, and without it no page is written.
  set(bundling ${CMAKE_COMMAND} -E touch ${bundled})
  file(MAKE_DIRECTORY ${bundle})
else()
  set(bundling ${ESBUILD} viewer=src/main.ts worker=src/engine/worker.ts viewer=src/style/all.css
      --bundle --minify --target=es2022 --log-level=warning --outdir=${bundle})
  set_property(GLOBAL PROPERTY dwell_can_bundle ON)
  list(APPEND viewer_sources ${ESBUILD})
endif()
add_custom_command(OUTPUT ${bundled} COMMAND ${bundling}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/viewer
  DEPENDS ${viewer_sources}
  COMMENT "Bundling the viewer"
  VERBATIM)
set_source_files_properties(${home}/page.c PROPERTIES
  COMPILE_DEFINITIONS "VIEWER_BUNDLE=\"${bundle}\""
  OBJECT_DEPENDS "${bundled}")
