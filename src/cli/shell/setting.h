/* Options as the shell's lasting settings. */
#pragma once

#include "cli/option.h"

/* NULL when the group has none of that name. */
const struct option_spec *option_find(const struct option_group *group, const char *name);
/* Like option_set(), but no value restores the default, and a flag takes "on", "off" or none. */
MUST_USE struct error *option_change(const struct option_spec *option, void *group_settings,
                                     const char *value);
/* The value as option_change() takes it, or NULL for the default. The caller frees it. */
char *option_value(const struct option_spec *option, const void *group_settings);
