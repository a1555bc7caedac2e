#include "base/text/pattern.h"

#include <string.h>

void pattern_compile(struct pattern *pattern, const char *text)
{
    pattern->text = text;
    pattern->complaint = regex_compile(&pattern->regex, text);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return strcmp(pattern->text, name) == 0 ||
           (!pattern->complaint && regex_search(&pattern->regex, name));
}

struct error *pattern_fault(const struct pattern *pattern, const char *option)
{
    if (!pattern->complaint)
        return NULL;
    return error_new("--%s '%s' is not a regular expression: %s", option, pattern->text,
                     pattern->complaint);
}

void pattern_free(struct pattern *pattern)
{
    regex_free(&pattern->regex);
}
