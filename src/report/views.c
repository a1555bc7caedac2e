#include "report/views.h"

#include "analysis/critical/metric.h"
#include <string.h>

#define ENTRY(name) extern const struct view view_##name;
#include "views.inc"
#undef ENTRY

const struct view *const views[] = {
#define ENTRY(name) &view_##name,
#include "views.inc"
    NULL,
};

const char *view_name(size_t index)
{
    return views[index] ? views[index]->name : NULL;
}

static const struct view *view_named(const char *name)
{
    const struct view *const *view = views;
    while (*view && strcmp((*view)->name, name ? name : view_functions.name) != 0)
        view++;
    return *view;
}

bool view_needs_no_times(const char *name, const struct query_options *options)
{
    const struct view *view = view_named(name);
    return view && view->needs == NEEDS_SUMS && !query_options_select_time(options) &&
           !options_want_critical(options);
}

struct error *view_build(const char *name, const struct query *query, struct result *result)
{
    const struct view *view = view_named(name);
    if (!view)
        return error_new("there is no view '%s'", name);
    result->unit = query->metric.unit;
    TRY(view->build(query, result));
    if (!result->rows.count && !result->sections.count && query_is_narrowed(query))
        result_warn(result, "Nothing in this profile passes the filters.");
    return view_finish(query, result);
}
