#include "page/answers.h"

#include "analysis/causes/explanation.h"
#include "base/string_map.h"
#include "report/views.h"
#include "table/page/answer.h"
#include "table/totals.h"

json_t *answers_of_whole(const struct query *query)
{
    static const char *const names[] = {"critical", "locks", "stalls", "waits"};
    json_t *answers = json_object();
    /* They may name a hidden function in their words. */
    if (query->options.hide)
        return answers;
    for (size_t i = 0; i < LENGTH(names); i++) {
        AUTO(result_free) struct result result = {0};
        AUTO_ERROR struct error *error = view_build(names[i], query, &result);
        AUTO_FREE char *words = xformat("report --view %s", names[i]);
        if (!error)
            json_object_set_new(answers, words, answer_of_result(&result, SIZE_MAX));
    }
    AUTO(result_free) struct result result = {0};
    AUTO_ERROR struct error *error = explanation_result(query, &(struct remarks){0}, &result);
    totals_of_selection(&result, query);
    if (!error)
        json_object_set_new(answers, "explain", answer_of_result(&result, SIZE_MAX));
    return answers;
}

static void note_texts(const struct store *store, bool is_cut, struct string_map *texts)
{
    for (function_id id = 1; id < function_end(store); id++)
        string_map_insert(texts, TEXT_KEY(function_name(store, id)))->value = is_cut;
    table_for_each (warning, warning, store)
        string_map_insert(texts, TEXT_KEY(text_at(store, warning->text)))->value = is_cut;
}

static bool is_cut(const json_t *value, const struct string_map *texts)
{
    return json_is_string(value) && string_map_value(texts, TEXT_KEY(json_string_value(value)));
}

static bool lists_what_is_cut(const json_t *answer, const struct string_map *texts)
{
    const json_t *columns = json_object_get(answer, "columns"),
                 *rows = json_object_get(answer, "rows");
    for (size_t column = 0; column < json_array_size(columns); column++) {
        const json_t *type = json_object_get(json_array_get(columns, column), "type");
        for (size_t at = 0; at < json_array_size(rows); at++)
            if (!strcmp(json_string_value(type), "name") &&
                is_cut(json_array_get(json_array_get(rows, at), column), texts))
                return true;
    }
    const json_t *sections = json_object_get(answer, "sections");
    for (size_t at = 0; at < json_array_size(sections); at++)
        if (lists_what_is_cut(json_array_get(sections, at), texts))
            return true;
    return false;
}

void answers_fit_to_part(json_t *answers, const struct store *whole, const struct store *part)
{
    AUTO(string_map_free) struct string_map texts = {0};
    note_texts(whole, true, &texts);
    note_texts(part, false, &texts);
    const char *words;
    json_t *answer;
    void *next;
    json_object_foreach_safe(answers, next, words, answer)
    {
        json_object_del(json_object_get(answer, "summary"), "command");
        json_t *warnings = json_object_get(answer, "warnings");
        for (size_t at = json_array_size(warnings); at--;)
            if (is_cut(json_array_get(warnings, at), &texts))
                json_array_remove(warnings, at);
        if (lists_what_is_cut(answer, &texts))
            json_object_del(answers, words);
    }
}
