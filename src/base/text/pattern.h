/* A user's way to name things: the exact text, or an extended regular expression. */
#pragma once

#include "base/error.h"
#include "base/text/regex.h"

struct pattern {
    const char *text;
    const char *complaint; /* why it is no regular expression, or NULL */
    struct regex regex;
};

/* A text that is no regular expression, such as "operator()(", can still match exactly. */
void pattern_compile(struct pattern *pattern, const char *text);
bool pattern_matches(const struct pattern *pattern, const char *name);
/* The error for a pattern that is no regular expression, or NULL. */
MUST_USE struct error *pattern_fault(const struct pattern *pattern, const char *option);
void pattern_free(struct pattern *pattern);
