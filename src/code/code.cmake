dwell_use_optional(Zydis without_zydis.c decode_x86.c)
dwell_use_optional(capstone without_capstone.c decode_aarch64.c)
