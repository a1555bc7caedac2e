#include "collect/python/names/scripts.h"

#include "base/text/lines.h"
#include "collect/python/names/qualified.h"
#include "store/script.h"

#include <fnmatch.h>
#include <unistd.h>

struct python_script {
    struct store *store;
    char *path;
    enum script_role role;
    struct string_map locations;
    struct python_scopes *scopes; /* once they are needed */
};

static enum script_role role_of(const char *path)
{
    /* The first that matches holds. Libraries make up the other names in angle brackets. */
    static const struct {
        const char *pattern;
        enum script_role role;
    } rules[] = {
        {"<frozen importlib._bootstrap*", SCRIPT_IMPORTER},
        {"<string>", SCRIPT_PROGRAM},
        {"<stdin*", SCRIPT_PROGRAM},
        {"<*python-input-*", SCRIPT_PROGRAM},
        {"<*", SCRIPT_LIBRARY},
        {"*/site-packages/*", SCRIPT_LIBRARY},
        {"*/dist-packages/*", SCRIPT_LIBRARY},
        {"*/lib/python3.[0-9]*/*", SCRIPT_LIBRARY},
        {"*/lib64/python3.[0-9]*/*", SCRIPT_LIBRARY},
    };
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (!fnmatch(rules[i].pattern, path, 0))
            return rules[i].role;
    return SCRIPT_PROGRAM;
}

static bool may_be_relative(const char *file)
{
    return *file != '/' && *file != '<';
}

/* A relative name that leads to no file may be no path at all, and stays as it is. */
static char *path_of(uint32_t pid, const char *file)
{
    AUTO_FREE char *link = may_be_relative(file) ? xformat("/proc/%u/cwd/%s", pid, file) : NULL;
    char *path = link ? realpath(link, NULL) : NULL;
    path = path ? path : xstrdup(file);
    for (char *dot; (dot = strstr(path, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return path;
}

struct python_script *python_scripts_find(struct python_scripts *scripts, uint32_t pid,
                                          const char *file)
{
    file = *file ? file : "<unnamed>";
    struct map_entry *entry =
        string_map_insert(&scripts->by_file, TEXT_KEY(file, may_be_relative(file) ? pid : 0));
    if (!entry->pointer) {
        char *path = path_of(pid, file);
        entry->pointer =
            xmemdup(&(struct python_script){scripts->store, path, .role = role_of(path)},
                    sizeof(struct python_script));
    }
    return entry->pointer;
}

static char *qualify(struct python_script *script, const char *name, uint32_t first_line)
{
    if (!script->scopes)
        script->scopes = python_scopes_of_file(script->path);
    return python_scopes_qualify(script->scopes, name, first_line);
}

location_id python_script_location(struct python_script *script, const char *name, bool is_plain,
                                   uint32_t first_line, uint32_t line)
{
    struct map_entry *entry =
        string_map_insert(&script->locations, TEXT_KEY(name, first_line, line, is_plain));
    if (!entry->value) {
        AUTO_FREE char *qualified = is_plain ? qualify(script, name, first_line) : NULL;
        name = qualified ? qualified : *name ? name : "<unnamed>";
        entry->value = location_of_script_line(
            script->store,
            &(struct script_line){"py", script->role, script->path, name, first_line, line});
    }
    return (location_id)entry->value;
}

static void script_free(struct python_script *script)
{
    python_scopes_free(script->scopes);
    string_map_free(&script->locations);
    free(script->path);
    free(script);
}

void python_scripts_free(struct python_scripts *scripts)
{
    string_map_for_each (entry, &scripts->by_file)
        script_free(entry->pointer);
    string_map_free(&scripts->by_file);
}

static bool is_live_location(void *live, const struct string_key *key, struct map_entry *entry)
{
    (void)key;
    return live_rows_has(live, &location_schema, (location_id)entry->value);
}

static bool has_live_location(void *live, const struct string_key *key, struct map_entry *entry)
{
    (void)key;
    struct python_script *script = entry->pointer;
    string_map_retain(&script->locations, is_live_location, live);
    if (string_map_count(&script->locations))
        return true;
    script_free(script);
    return false;
}

void python_scripts_forget_rows(struct python_scripts *scripts, const struct live_rows *live)
{
    string_map_retain(&scripts->by_file, has_live_location, (void *)live);
}
