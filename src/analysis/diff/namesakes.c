#include "analysis/diff/namesakes.h"

#include "analysis/diff/series.h"
#include "base/buffer.h"
#include "base/string_map.h"
#include "base/system/file.h"
#include "store/profile/labels.h"
#include "store/profile/profile.h"
#include "symbols/demangle.h"

#include <ctype.h>

/* What two functions must share to be a pair, from the surest on. */
enum pass {
    PASS_ALL_BUT_LINES, /* several are paired in the order of their lines */
    PASS_LINE_AND_INSTANCE,
    PASS_LINE,
    PASS_SIGNATURE_AND_FILE,
    PASS_SIGNATURE,
    PASS_FILE, /* its parameters have changed */
    PASS_REST, /* nothing says which belong together, so they are compared as one */
};

/* The functions of one side that have one label. */
struct labelled_function {
    const struct store *store;
    function_id function; /* one of them */
    bool is_new, is_paired;
    char *short_name, *label;
    const char *name; /* the result */
    uint64_t key;
};

struct namesakes VECTOR(struct labelled_function);

/* Other tools leave the marks of a compiler's copies in. */
static char *plain_name(const char *name)
{
    const char *clone = strstr(name, " [clone .");
    AUTO_FREE char *plain = xstrndup(name, clone ? (size_t)(clone - name) : strlen(name));
    return demangle(plain);
}

/* A lambda is {lambda(int)#2} in a symbol, {lambda} where GCC inlined it, and $_1 for Clang. */
static char *family_name(const char *name)
{
    if (!strstr(name, "{lambda") && !strstr(name, "<lambda") && !strstr(name, "$_"))
        return plain_name(name);
    struct buffer family = {0};
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += strchr("<({", *at) != NULL;
        if (*at == '$')
            at += strspn(at + 1, "_0123456789");
        else if (depth <= 0)
            buffer_append_byte(&family, (uint8_t)*at);
        depth -= strchr(">)}", *at) != NULL;
    }
    return buffer_take_text(&family);
}

static void add_side(struct namesakes *all, const struct store *store, bool is_new)
{
    AUTO(string_map_free) struct string_map seen = {0};
    for (function_id id = 1; id < function_end(store); id++) {
        AUTO_FREE char *label = plain_name(function_name(store, id));
        if (!string_map_insert(&seen, TEXT_KEY(label))->value++)
            vector_push(all, (struct labelled_function){
                                 store, id, is_new,
                                 .short_name = family_name(function_short_name(store, id)),
                                 .label = TAKE(label)});
    }
}

static const char *instance_of(const struct labelled_function *namesake)
{
    return text_at(namesake->store, function_at(namesake->store, namesake->function)->instance);
}

/* Without debug information, the instance of a static function is its file. */
static const char *file_of(const struct labelled_function *namesake)
{
    text_id file = function_at(namesake->store, namesake->function)->file;
    return file                                 ? path_base(text_at(namesake->store, file))
           : strchr(instance_of(namesake), '.') ? instance_of(namesake)
                                                : "";
}

/* The caller frees it. */
static char *without_lines(const char *text)
{
    char *copy = xstrdup(text), *end = copy;
    for (bool in_number = false; *text; text++) {
        in_number = *text == ':' || (in_number && isdigit((unsigned char)*text));
        if (!in_number)
            *end++ = *text;
    }
    *end = '\0';
    return copy;
}

static uint64_t key_of_text(struct string_map *keys, uint64_t scope, uint32_t line,
                            const char *text)
{
    return string_map_intern(keys, TEXT_KEY(text, scope, line));
}

static uint64_t key_for(struct string_map *keys, const struct labelled_function *namesake,
                        enum pass pass)
{
    uint32_t line = function_at(namesake->store, namesake->function)->line;
    uint64_t file = key_of_text(keys, 0, 0, file_of(namesake));
    const char *signature = function_signature(namesake->store, namesake->function);
    switch (pass) {
    case PASS_ALL_BUT_LINES: {
        AUTO_FREE char *instance = without_lines(instance_of(namesake));
        return key_of_text(keys, key_of_text(keys, file, 0, signature), 0, instance);
    }
    case PASS_LINE:
        return key_of_text(keys, file, line, line ? "" : signature);
    case PASS_LINE_AND_INSTANCE:
        return key_of_text(keys, file, line, line ? instance_of(namesake) : signature);
    case PASS_SIGNATURE:
        return key_of_text(keys, 0, 0, signature);
    case PASS_FILE:
        return file;
    default:
        return key_of_text(keys, file, 0, signature);
    }
}

static int by_short_name(const void *left, const void *right)
{
    return strcmp(((const struct labelled_function *)left)->short_name,
                  ((const struct labelled_function *)right)->short_name);
}

static int by_key_and_place(const void *left, const void *right)
{
    const struct labelled_function *a = left, *b = right;
    const struct function *x = function_at(a->store, a->function),
                          *y = function_at(b->store, b->function);
    int order = COMPARE(a->is_paired, b->is_paired);
    order = order ? order : COMPARE(a->key, b->key);
    order = order ? order : COMPARE(a->is_new, b->is_new);
    order = order ? order : strcmp(text_at(a->store, x->file), text_at(b->store, y->file));
    order = order ? order : COMPARE(x->line, y->line);
    return order ? order : strverscmp(a->label, b->label);
}

static void pair(struct labelled_function *base, struct labelled_function *new)
{
    base->is_paired = new->is_paired = true;
    base->name = new->name = strcmp(new->label, new->short_name) ? new->label : base->label;
}

/* Static functions of different files are different, however alike. */
static bool files_may_agree(const struct labelled_function *base,
                            const struct labelled_function *new)
{
    return !*file_of(base) || !*file_of(new) || !strcmp(file_of(base), file_of(new));
}

static void pair_by(enum pass pass, struct labelled_function *all, size_t count)
{
    AUTO(string_map_free) struct string_map keys = {0};
    for (size_t i = 0; i < count; i++)
        all[i].key = key_for(&keys, &all[i], pass);
    qsort(all, count, sizeof *all, by_key_and_place);
    for (size_t first = 0, end = 0; first < count && !all[first].is_paired; first = end) {
        size_t in_base = 0;
        for (; end < count && !all[end].is_paired && all[end].key == all[first].key; end++)
            in_base += !all[end].is_new;
        size_t in_new = end - first - in_base;
        if (pass == PASS_REST && in_base && in_new) {
            for (size_t i = first; i < end; i++)
                all[i].name = function_signature(all[first].store, all[first].function);
        } else if (in_base == in_new && (in_base == 1 || pass == PASS_ALL_BUT_LINES) &&
                   files_may_agree(&all[first], &all[first + in_base])) {
            for (size_t i = first; i < first + in_base; i++)
                pair(&all[i], &all[i + in_base]);
        }
    }
}

/* A side that has neither parameters nor files cannot say which of the other's it means. */
static void join_unknown(struct labelled_function *all, size_t count)
{
    bool is_left[2] = {false, false};
    const struct labelled_function *vague = NULL;
    for (struct labelled_function *at = all; at < all + count; at++) {
        is_left[at->is_new] |= !at->is_paired;
        if (!at->is_paired && !*file_of(at) && !function_at(at->store, at->function)->signature)
            vague = at;
    }
    for (struct labelled_function *at = all; vague && is_left[0] && is_left[1] && at < all + count;
         at++)
        if (!at->is_paired)
            at->name = function_short_name(vague->store, vague->function);
}

static void name_namesakes(struct labelled_function *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        all[i].name = all[i].label;
    if (count == 2 && all[0].is_new != all[1].is_new)
        pair(&all[all[0].is_new], &all[all[1].is_new]);
    else
        for (enum pass pass = 0; count > 2 && pass <= PASS_REST; pass++)
            pair_by(pass, all, count);
    join_unknown(all, count);
}

void pair_namesakes(const struct store *base, const struct store *new, bool of_base,
                    struct strings *names)
{
    AUTO(vector_free) struct namesakes all = {0};
    add_side(&all, base, false);
    add_side(&all, new, true);
    vector_sort(&all, by_short_name);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && !by_short_name(&all.items[first], &all.items[end]))
            end++;
        name_namesakes(all.items + first, end - first);
    }
    AUTO(string_map_free) struct string_map by_label = {0}, taken = {0};
    vector_for_each (namesake, &all) {
        string_map_insert(&by_label, TEXT_KEY(namesake->label, namesake->is_new))->pointer =
            namesake;
        if (namesake->is_paired)
            string_map_insert(&taken, TEXT_KEY(namesake->name));
    }
    const struct store *own = of_base ? base : new;
    vector_push(names, xstrdup(""));
    for (function_id id = 1; id < function_end(own); id++) {
        AUTO_FREE char *label = plain_name(function_name(own, id));
        const struct labelled_function *namesake =
            string_map_pointer(&by_label, TEXT_KEY(label, !of_base));
        /* A pair may have moved to the line that is in the label of one that is gone. */
        bool clashes = !namesake->is_paired && string_map_find(&taken, TEXT_KEY(namesake->name));
        vector_push(names, xformat("%s%s", namesake->name, clashes ? " [unmatched]" : ""));
    }
    vector_for_each (namesake, &all) {
        free(namesake->short_name);
        free(namesake->label);
    }
}
