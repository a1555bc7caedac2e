dwell_use(jansson z)
