#include "cli/shell/setting.h"

#include <string.h>

const struct option_spec *option_find(const struct option_group *group, const char *name)
{
    for (const struct option_spec *option = group->options; option->name; option++)
        if (!strcmp(option->name, name))
            return option;
    return NULL;
}

struct error *option_change(const struct option_spec *option, void *group_settings,
                            const char *value)
{
    void *place = (char *)group_settings + option->offset;
    if (option->type == OPTION_FLAG && value && strcmp(value, "on") != 0 &&
        strcmp(value, "off") != 0)
        return error_new("%s is on or off, not '%s'", option->name, value);
    if (option->type == OPTION_FLAG)
        *(bool *)place = !value || !strcmp(value, "on");
    else if (value)
        return option_set(option, group_settings, value);
    else if (option->type == OPTION_NUMBER)
        *(long *)place = 0;
    else if (option->type == OPTION_REAL)
        *(double *)place = 0;
    else
        *(const char **)place = NULL;
    return NULL;
}

char *option_value(const struct option_spec *option, const void *group_settings)
{
    const void *place = (const char *)group_settings + option->offset;
    if (option->type == OPTION_FLAG)
        return *(const bool *)place ? xstrdup("on") : NULL;
    if (option->type == OPTION_NUMBER)
        return *(const long *)place ? xformat("%ld", *(const long *)place) : NULL;
    if (option->type == OPTION_REAL)
        return *(const double *)place ? xformat("%.12g", *(const double *)place) : NULL;
    return *(const char *const *)place ? xstrdup(*(const char *const *)place) : NULL;
}
