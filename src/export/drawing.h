/* What the flame graph and the call graph share. */
#pragma once

#include "base/buffer.h"
#include "query/query.h"

/* XML, or with `is_dot` Graphviz's language, whose HTML labels also give backslashes a meaning. */
struct markup {
    struct buffer text;
    bool is_dot;
};

/* Appends text, escaped. '?' stands for what cannot be shown. */
void markup_append(struct markup *markup, const char *text);
/* The same for a function's name, shortened to `width` columns. */
void markup_append_name(struct markup *markup, const char *name, size_t width);

/* Appends, escaped, "COMMAND: 1.23 s of cpu". */
void markup_append_title(struct markup *markup, const struct query *query, double whole);
