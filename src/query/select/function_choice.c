#include "query/select/function_choice.h"

#include "store/profile/labels.h"
#include "store/profile/profile.h"
#include "store/tables/folded_function.h"

static bool with_folded_code(const struct store *store, bool *chosen)
{
    table_for_each (row, folded_function, store)
        chosen[row->any] |= !row->address && chosen[site_at(store, row->site)->function];
    return memchr(chosen, true, function_end(store));
}

static bool choose_by_long_name(const struct store *store, const char *text, bool *chosen)
{
    const char *(*const spellings[])(const struct store *, function_id) = {function_name,
                                                                           function_signature};
    bool found = false;
    for (size_t i = 0; i < LENGTH(spellings) && !found; i++)
        for (function_id id = 1; id < function_end(store); id++)
            if (!strcmp(spellings[i](store, id), text) &&
                strcmp(function_short_name(store, id), text) != 0)
                chosen[id] = found = true;
    return found;
}

bool choose_functions_named(const struct store *store, const char *name, bool *chosen)
{
    if (!choose_by_long_name(store, name, chosen))
        for (function_id id = 1; id < function_end(store); id++)
            chosen[id] = !strcmp(function_short_name(store, id), name);
    return with_folded_code(store, chosen);
}

bool choose_functions_matching(const struct store *store, const struct pattern *pattern,
                               bool *chosen)
{
    bool is_long = strstr(pattern->text, "\\(") || strstr(pattern->text, "\\[");
    if (!choose_by_long_name(store, pattern->text, chosen))
        for (function_id id = 1; id < function_end(store); id++)
            chosen[id] = pattern_matches(pattern, function_short_name(store, id)) ||
                         (is_long && pattern_matches(pattern, function_name(store, id)));
    return with_folded_code(store, chosen);
}

struct error *choose_starting_functions(const struct store *store, const char *text, bool *chosen)
{
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, text);
    if (choose_functions_named(store, text, chosen) ||
        choose_functions_matching(store, &pattern, chosen))
        return NULL;
    TRY(pattern_fault(&pattern, "from"));
    return error_new("no function in this profile is named or matches '%s'", text);
}

bool search_finds(const struct pattern *search, const char *name)
{
    return strcasestr(name, search->text) || pattern_matches(search, name);
}
