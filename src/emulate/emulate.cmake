file(GLOB rules RELATIVE ${home} ${home}/x86/*.c)
list(FILTER rules EXCLUDE REGEX "state|without")
dwell_use_optional(Zydis x86/without_zydis.c ${rules})
