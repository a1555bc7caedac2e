# Bundles viewer/ into the page's script, its worker's and a style sheet, which page.c embeds.
find_program(ESBUILD esbuild REQUIRED)
dwell_use_packages(zlib)

set(bundle ${PROJECT_BINARY_DIR}/viewer)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/src/*)
add_custom_command(
  OUTPUT ${bundle}/worker.js ${bundle}/viewer.js ${bundle}/viewer.css
  COMMAND ${ESBUILD} viewer=src/main.ts worker=src/engine/worker.ts viewer=src/style/all.css
          --bundle --minify --target=es2022
          --log-level=warning --outdir=${bundle}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/viewer
  DEPENDS ${viewer_sources}
  COMMENT "Bundling the viewer"
  VERBATIM)
set_source_files_properties(${home}/page.c PROPERTIES
  COMPILE_DEFINITIONS "VIEWER_BUNDLE=\"${bundle}\""
  OBJECT_DEPENDS "${bundle}/worker.js;${bundle}/viewer.js;${bundle}/viewer.css")
