# The program writes its own man pages and completion scripts, so a cross-build has none.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

string(TIMESTAMP today %Y-%m-%d UTC)
set(shared ${PROJECT_BINARY_DIR}/share)
set(bash ${shared}/bash-completion/completions)
set(zsh ${shared}/zsh/site-functions)
set(fish ${shared}/fish/vendor_completions.d)
# Debian's zsh does not look in site-functions under /usr.
set(debian_zsh ${shared}/zsh/vendor-completions)
add_custom_command(OUTPUT ${shared}/man/man1/dwell.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${shared}/man
  COMMAND ${CMAKE_COMMAND} -E make_directory ${shared}/man/man1 ${bash} ${zsh} ${debian_zsh} ${fish}
  COMMAND dwell completion bash > ${bash}/dwell
  COMMAND dwell completion zsh > ${zsh}/_dwell
  COMMAND dwell completion zsh > ${debian_zsh}/_dwell
  COMMAND dwell completion fish > ${fish}/dwell.fish
  COMMAND dwell manual ${shared}/man/man1 ${today}
  DEPENDS dwell
  COMMENT "Writing man pages and completion scripts")
add_custom_target(manual ALL DEPENDS ${shared}/man/man1/dwell.1)

install(DIRECTORY ${shared}/man/ TYPE MAN)
install(DIRECTORY ${shared}/bash-completion ${shared}/zsh ${shared}/fish TYPE DATA)
