dwell_use(elf dw zstd lzma deflate)
