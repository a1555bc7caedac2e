dwell_registry(commands "([a-z_]+)\\.c$" "ENTRY(%)" src/cli/commands/*.c)
dwell_use_optional(edit shell/without_edit.c shell/prompt.c)
dwell_use_optional(ncursesw top/without_ncursesw.c top/screen.c)
