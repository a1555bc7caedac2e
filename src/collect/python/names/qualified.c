#include "collect/python/names/qualified.h"

#include "base/text/lines.h"
#include "process/source_files.h"

/* A class or a function. */
struct python_scope {
    char *name;   /* qualified */
    size_t plain; /* where its own name starts in that */
    size_t outer; /* an index plus one, or 0 */
    size_t indent;
    uint32_t first_line; /* of its first decorator, as its code object has it */
    uint32_t body_line, last_line;
    bool is_class;
};

struct python_scopes VECTOR(struct python_scope);

/* What is still open at the end of a line. */
struct python_scanner {
    char quote[4]; /* what ends the string; "" outside one */
    size_t brackets;
    bool is_continued;
    char last; /* the latest character of code */
};

static void scan_line(struct python_scanner *scanner, const char *at)
{
    scanner->is_continued = false;
    for (; *at && (*scanner->quote || *at != '#'); at++) {
        if (*at == '\\') {
            scanner->is_continued = !at[1];
            at += !scanner->is_continued;
        } else if (*scanner->quote) {
            if (text_starts_with(at, scanner->quote)) {
                at += strlen(scanner->quote) - 1;
                *scanner->quote = '\0';
            }
        } else if (*at == '"' || *at == '\'') {
            size_t length = at[1] == *at && at[2] == *at ? 3 : 1;
            *(char *)mempcpy(scanner->quote, at, length) = '\0';
            at += length - 1;
        } else if (strchr("([{", *at)) {
            scanner->brackets++;
        } else if (strchr(")]}", *at)) {
            scanner->brackets -= scanner->brackets > 0;
        }
        if (!strchr(" \t\f", *at))
            scanner->last = *at;
    }
}

static bool is_open(const struct python_scanner *scanner)
{
    return *scanner->quote || scanner->brackets || scanner->is_continued;
}

static bool take_keyword(const char **at, const char *keyword)
{
    size_t blanks = text_starts_with(*at, keyword) ? strspn(*at + strlen(keyword), " \t") : 0;
    *at += blanks ? strlen(keyword) + blanks : 0;
    return blanks;
}

static char *name_within(const struct python_scopes *scopes, size_t outer, const char *name,
                         size_t length)
{
    if (!outer)
        return xstrndup(name, length);
    const struct python_scope *scope = &scopes->items[outer - 1];
    return xformat("%s%s.%.*s", scope->name, scope->is_class ? "" : ".<locals>", (int)length, name);
}

static bool add_definition(struct python_scopes *scopes, struct python_scope scope,
                           const char *code)
{
    take_keyword(&code, "async");
    scope.is_class = take_keyword(&code, "class");
    if (!scope.is_class && !take_keyword(&code, "def"))
        return false;
    size_t length = strcspn(code, " \t(:\\");
    scope.name = name_within(scopes, scope.outer, code, length);
    scope.plain = strlen(scope.name) - length;
    vector_push(scopes, scope);
    return true;
}

struct python_scopes *python_scopes_of_lines(const struct strings *lines)
{
    struct python_scopes *scopes = xcalloc(1, sizeof *scopes);
    struct python_scanner scanner = {0};
    size_t current = 0;
    uint32_t decorated_at = 0;
    for (uint32_t number = 1; number <= lines->count; number++) {
        const char *line = lines->items[number - 1];
        size_t indent = strspn(line, " \t\f");
        if (!is_open(&scanner) && line[indent] && line[indent] != '#') {
            for (; current && scopes->items[current - 1].indent >= indent;
                 current = scopes->items[current - 1].outer)
                scopes->items[current - 1].last_line = number - 1;
            struct python_scope scope = {.outer = current,
                                         .indent = indent,
                                         .first_line = decorated_at ? decorated_at : number,
                                         .last_line = UINT32_MAX};
            decorated_at = line[indent] == '@' ? scope.first_line : 0;
            if (add_definition(scopes, scope, line + indent))
                current = scopes->count;
        }
        scan_line(&scanner, line);
        if (current && !scopes->items[current - 1].body_line && !is_open(&scanner))
            scopes->items[current - 1].body_line = number + (scanner.last == ':');
    }
    return scopes;
}

struct python_scopes *python_scopes_of_file(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO(source_contents_free) struct source_contents contents = {0};
    if (real)
        error_free(source_contents_read(real, &contents));
    return python_scopes_of_lines(&contents.lines);
}

void python_scopes_free(struct python_scopes *scopes)
{
    if (!scopes)
        return;
    vector_for_each (scope, scopes)
        free(scope->name);
    vector_free(scopes);
    free(scopes);
}

char *python_scopes_qualify(const struct python_scopes *scopes, const char *name,
                            uint32_t first_line)
{
    /* <lambda>, <listcomp> and their like have no definition of their own. */
    bool is_expression = *name == '<' && strcmp(name, "<module>") != 0;
    for (size_t i = scopes->count; i > 0; i--) {
        const struct python_scope *scope = &scopes->items[i - 1];
        if (is_expression && scope->body_line <= first_line && first_line <= scope->last_line)
            return name_within(scopes, i, name, strlen(name));
        if (scope->first_line == first_line && !strcmp(scope->name + scope->plain, name))
            return xstrdup(scope->name);
    }
    return NULL;
}
