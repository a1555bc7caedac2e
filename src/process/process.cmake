dwell_use_packages(zlib)
