#include "base/pattern.h"

#include <string.h>

void pattern_compile(struct pattern *pattern, const char *text)
{
    pattern->text = text;
    int status = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
    pattern->compiled = status == 0;
    if (status)
        regerror(status, &pattern->regex, pattern->complaint, sizeof pattern->complaint);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return strcmp(pattern->text, name) == 0 ||
           (pattern->compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0);
}

struct error *pattern_fault(const struct pattern *pattern, const char *option)
{
    if (pattern->compiled)
        return NULL;
    return error_new("--%s '%s' is not a regular expression: %s", option, pattern->text,
                     pattern->complaint);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->compiled)
        regfree(&pattern->regex);
    pattern->compiled = false;
}
