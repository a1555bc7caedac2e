dwell_use_optional(Zydis frames/without_zydis.c frames/stack_effect.c)
