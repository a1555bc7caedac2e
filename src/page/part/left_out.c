#include "page/part/left_out.h"

#include "query/origin.h"
#include "store/profile/labels.h"
#include "store/script.h"

#include <ctype.h>

enum name_state {
    HELD,
    NOT_SELECTED,
    HIDDEN,
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

/* The last word outside brackets: "parse" for ns::Reader<T>::parse(int), and for parse@plt. A dot
 * parts a script's scopes, and in machine code begins a suffix such as .cold. */
static struct string_key last_word(const char *name, bool is_script)
{
    struct string_key word = {name, .length = 0};
    for (int depth = 0; *name && *name != '@' && (depth || is_script || *name != '.');) {
        size_t length = word_length(name);
        if (length && !depth && (!word.length || name[-1] != ' '))
            word = (struct string_key){name, .length = length};
        depth += (strchr("<([", *name) != NULL) - (depth && strchr(">)]", *name));
        name += GREATER(length, 1);
    }
    return word;
}

void left_out_find(struct left_out *left_out, const struct query *query, const bool *is_held)
{
    const struct store *store = query->store;
    for (int held = 0; held < 2; held++)
        for (function_id id = 1; id < function_end(store); id++) {
            struct string_key word =
                last_word(function_short_name(store, id), function_is_script(store, id));
            if (word.length && (is_held[id] && !query_hides(query, id)) == held &&
                (held || site_is_programs(store, &(struct site){.function = id})))
                string_map_insert(&left_out->names, word)->value = held          ? HELD
                                                                   : is_held[id] ? HIDDEN
                                                                                 : NOT_SELECTED;
        }
}

void left_out_free(struct left_out *left_out)
{
    string_map_free(&left_out->names);
}

bool left_out_has(const struct left_out *left_out, const char *function)
{
    return string_map_value(&left_out->names, last_word(function, false));
}

bool left_out_has_line(const struct left_out *left_out, const struct annotated_line *line)
{
    enum name_state least = line->total.weight > 0 ? HIDDEN : NOT_SELECTED;
    for (const char *at = line->text ?: ""; *at; at += GREATER(word_length(at), 1))
        if (string_map_value(&left_out->names,
                             (struct string_key){at, .length = word_length(at)}) >= least)
            return true;
    return line->depth && left_out_has(left_out, line->function);
}
