#include "base/pattern.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_GROUP = 64,
    MOST_COPIED = 2000, /* characters */
};

/* `at` is on its opening bracket. */
static const char *end_of_set(const char *at)
{
    at += at[1] == '^';
    const char *end = at[1] ? strchr(at + 2, ']') : NULL;
    return end ? end : at;
}

/* Moves from the opening brace of "{N,M}" to the closing one, and returns the greater bound. */
static double read_bounds(const char **at)
{
    char *end;
    unsigned long least = strtoul(*at + 1, &end, 10);
    unsigned long most = *end == ',' ? strtoul(end + 1, &end, 10) : 0;
    *at = *end == '}' ? end : *at;
    return (double)GREATER(least, most);
}

/* regcomp copies what '+' and '{N,M}' repeat, so a few nested ones would exhaust the memory. */
static bool is_too_complex(const char *text)
{
    double size = 0, copied = 0, last = 0, opened_at[DEEPEST_GROUP];
    size_t depth = 0;
    for (const char *at = text; *at && copied <= MOST_COPIED; at++) {
        if (*at == '+' || *at == '{') {
            double copies = *at == '+' ? 1 : read_bounds(&at);
            copied += last * copies;
            size += last * copies;
            last += last * copies;
        } else if (*at == '(') {
            if (depth == DEEPEST_GROUP)
                return true;
            opened_at[depth++] = size;
        } else if (*at == ')') {
            last = size - (depth ? opened_at[--depth] : 0);
        } else if (*at != '*' && *at != '?') {
            at = *at == '[' ? end_of_set(at) : at + (*at == '\\' && at[1]);
            size += last = 1;
        }
    }
    return copied > MOST_COPIED;
}

void pattern_compile(struct pattern *pattern, const char *text)
{
    pattern->text = text;
    if (is_too_complex(text)) {
        pattern->compiled = false;
        snprintf(pattern->complaint, sizeof pattern->complaint, "it repeats or nests too much");
        return;
    }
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
