dwell_registry(commands src/cli/commands/*.c)
