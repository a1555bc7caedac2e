dwell_use(z)
