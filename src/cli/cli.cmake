dwell_registry(commands "([a-z_]+)\\.c$" "ENTRY(%)" src/cli/commands/*.c)
