#include "store/profile/labels.h"

#include "base/buffer.h"
#include "base/string_map.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "store/profile/profile.h"
#include "store/system_library.h"

/* What may tell namesakes apart. Each is tried on those that the ones before it left together. */
enum trait {
    TRAIT_SIGNATURE,
    TRAIT_FILE,
    TRAIT_LINE,
    TRAIT_INSTANCE,
    TRAIT_MODULE,
    TRAIT_COUNT,
};

struct label_candidate {
    function_id id;
    const struct function *function;
    /* A system library's functions are compared only with each other: `read` is the C library's,
     * the kernel's and a stub's, and everyone knows it by that name. */
    module_id realm;
    uint64_t module_stem; /* stands for "libz" for libz.so.1 */
    bool in_library;
    uint64_t traits[TRAIT_COUNT]; /* 0: not known */
    bool shows[TRAIT_COUNT];
    size_t folders; /* of its file's path that are shown */
};

text_id function_label(const struct store *store, function_id function)
{
    const struct function *row = function_at(store, function);
    return row->label ? row->label : row->name;
}

const char *function_short_name(const struct store *store, function_id function)
{
    return text_at(store, function_at(store, function)->name);
}

const char *function_signature(const struct store *store, function_id function)
{
    const struct function *row = function_at(store, function);
    return text_at(store, row->signature ? row->signature : row->name);
}

static struct label_candidate namesake_of(const struct store *store, function_id id,
                                          struct string_map *stems)
{
    const struct function *function = function_at(store, id);
    const char *module = function_module_name(store, id) ?: "", *ending = strstr(module, ".so");
    bool is_apart = module_is_system_library(store, function->module) ||
                    function_is_kernel(store, id) ||
                    text_ends_with(function_short_name(store, id), "@plt");
    size_t length = ending ? (size_t)(ending - module) : strlen(module);
    uint64_t stem = string_map_intern(stems, (struct string_key){module, .length = length});
    return (struct label_candidate){
        id,
        function,
        is_apart ? function->module : 0,
        stem,
        ending != NULL,
        .traits = {function->signature, function->file, function->line, function->instance, stem}};
}

static int by_name(const void *left, const void *right)
{
    const struct label_candidate *a = left, *b = right;
    return COMPARE(map_key_pair(a->function->name, a->realm),
                   map_key_pair(b->function->name, b->realm));
}

static int by_trait(const void *left, const void *right, void *trait)
{
    const struct label_candidate *a = left, *b = right;
    return COMPARE(a->traits[*(enum trait *)trait], b->traits[*(enum trait *)trait]);
}

/* Two programs never share a process, and two builds of one module are meant to be the same. */
static bool may_meet_across_modules(const struct label_candidate *first,
                                    const struct label_candidate *end)
{
    bool any_library = false, several = false;
    for (const struct label_candidate *at = first; at < end; at++) {
        any_library |= at->in_library;
        several |= at->module_stem != first->module_stem;
    }
    return any_library && several;
}

static bool tells_apart(const struct label_candidate *first, const struct label_candidate *end,
                        enum trait trait)
{
    bool across = trait != TRAIT_LINE && may_meet_across_modules(first, end);
    /* One function of a header is compiled into many modules. */
    if (trait == TRAIT_MODULE) {
        for (const struct label_candidate *at = first; across && at < end; at++)
            if (!at->function->file || at->function->file != first->function->file)
                return true;
        return false;
    }
    AUTO(map_free) struct map seen = {0};
    for (const struct label_candidate *at = first; at < end; at++) {
        if (!at->traits[trait] && (trait == TRAIT_FILE || trait == TRAIT_LINE))
            continue;
        struct map_entry *earlier = map_insert(&seen, across ? 0 : at->function->module);
        if (earlier->value && earlier->value != at->traits[trait] + 1)
            return true;
        earlier->value = at->traits[trait] + 1;
    }
    return false;
}

static const char *path_end(const char *path, size_t folders)
{
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || folders--))
        at--;
    return at;
}

/* They are sorted by file. */
static size_t folders_needed(const struct store *store, const struct label_candidate *first,
                             const struct label_candidate *end)
{
    enum {
        MOST_FOLDERS = 64
    };
    for (size_t folders = 0;; folders++) {
        AUTO(string_map_free) struct string_map ends = {0};
        size_t files = 0;
        for (const struct label_candidate *at = first; at < end; at++) {
            if (at > first && at->traits[TRAIT_FILE] == at[-1].traits[TRAIT_FILE])
                continue;
            const char *text = path_end(text_at(store, (text_id)at->traits[TRAIT_FILE]), folders);
            string_map_insert(&ends, TEXT_KEY(text));
            files++;
        }
        if (string_map_count(&ends) == files || folders == MOST_FOLDERS)
            return folders;
    }
}

static void choose_traits(const struct store *store, struct label_candidate *first,
                          struct label_candidate *end, enum trait trait)
{
    while (trait < TRAIT_COUNT && end - first > 1 && !tells_apart(first, end, trait))
        trait++;
    if (trait == TRAIT_COUNT || end - first < 2)
        return;
    qsort_r(first, (size_t)(end - first), sizeof *first, by_trait, &trait);
    size_t folders = trait == TRAIT_FILE ? folders_needed(store, first, end) : 0;
    for (struct label_candidate *from = first, *to = first; from < end; from = to) {
        for (; to < end && to->traits[trait] == from->traits[trait]; to++) {
            to->shows[trait] = true;
            to->folders += folders;
        }
        choose_traits(store, from, to, trait + 1);
    }
}

/* pprof's format makes a function of each file that its lines lie in, and declares only one. */
static void forget_undeclared_files(struct label_candidate *first, struct label_candidate *end)
{
    bool any_declared = false;
    for (struct label_candidate *at = first; at < end; at++)
        any_declared |= at->function->line != 0;
    for (struct label_candidate *at = first; any_declared && at < end; at++)
        if (!at->function->line)
            at->traits[TRAIT_FILE] = 0;
}

static void add_remark(struct buffer *remarks, const char *text)
{
    if (text && *text)
        buffer_printf(remarks, "%s%s", remarks->size ? ", " : "", text);
}

static char *label_of(const struct store *store, const struct label_candidate *namesake)
{
    const struct function *function = namesake->function;
    const bool *shows = namesake->shows;
    const char *file = path_end(text_at(store, function->file), namesake->folders);
    const char *module = function_module_name(store, namesake->id);
    AUTO(buffer_free) struct buffer remarks = {0};
    if ((shows[TRAIT_FILE] || shows[TRAIT_LINE]) && namesake->traits[TRAIT_FILE])
        add_remark(&remarks, file);
    if (shows[TRAIT_LINE] && remarks.size && function->line)
        buffer_printf(&remarks, ":%u", function->line);
    if (shows[TRAIT_INSTANCE] || (shows[TRAIT_FILE] && !function->file))
        add_remark(&remarks, text_at(store, function->instance));
    if (shows[TRAIT_MODULE])
        add_remark(&remarks, module);
    /* The short name alone would stand for all of them. */
    bool has_signature = shows[TRAIT_SIGNATURE] && function->signature;
    if (!remarks.size && !has_signature && (shows[TRAIT_SIGNATURE] || shows[TRAIT_INSTANCE]))
        add_remark(&remarks, *file ? file : module);
    const char *name = text_at(store, has_signature ? function->signature : function->name);
    return remarks.size ? xformat("%s [%s]", name, buffer_text(&remarks)) : xstrdup(name);
}

void label_functions(struct store *store)
{
    AUTO(vector_free) struct VECTOR(struct label_candidate) all = {0};
    AUTO(string_map_free) struct string_map stems = {0};
    for (function_id id = 1; id < function_end(store); id++) {
        function_edit(store, id)->label = 0;
        if (function_at(store, id)->kind == FUNCTION_NAMED)
            vector_push(&all, namesake_of(store, id, &stems));
    }
    vector_sort(&all, by_name);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && !by_name(&all.items[first], &all.items[end]))
            end++;
        if (end - first < 2)
            continue;
        forget_undeclared_files(all.items + first, all.items + end);
        choose_traits(store, all.items + first, all.items + end, 0);
        for (size_t i = first; i < end; i++) {
            AUTO_FREE char *label = label_of(store, &all.items[i]);
            function_edit(store, all.items[i].id)->label = text_intern(store, label);
        }
    }
}

static bool agree(const struct store *store, text_id text, const struct store *other,
                  text_id other_text)
{
    return !strcmp(text_at(store, text), text_at(other, other_text));
}

void label_as_in(const struct store *store, module_id module, struct store *other,
                 function_id function)
{
    const struct function *wanted = function_at(other, function);
    /* Older recordings have neither signatures nor instances. */
    table_for_each (row, function, store)
        if (row->label && row->line == wanted->line &&
            agree(store, row->name, other, wanted->name) &&
            agree(store, row->file, other, wanted->file) &&
            (!row->signature || agree(store, row->signature, other, wanted->signature)) &&
            (!row->instance || agree(store, row->instance, other, wanted->instance)) &&
            row->module == module) {
            function_edit(other, function)->label = text_intern(other, text_at(store, row->label));
            return;
        }
}
