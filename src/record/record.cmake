dwell_registry(collectors src/record/collectors/*.c)
