dwell_use_packages(jansson zlib)
