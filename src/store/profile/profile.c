#include "store/profile/profile.h"

#include "base/system/file.h"
#include "store/profile/calls.h"
#include "store/profile/check.h"
#include "store/profile/commands.h"
#include "store/profile/interpreter.h"
#include "store/profile/labels.h"

#include <string.h>

struct error *profile_adopt(struct profile *profile, struct store *store)
{
    profile->store = store;
    TRY(error_wrap(profile_check(store), "the profile cannot be used"));
    settle_calls(store);
    mark_script_libraries(store);
    if (!profile->keeps_interpreter)
        fold_interpreter(store);
    label_functions(store);
    label_processes(store);
    return NULL;
}

void profile_free(struct profile *profile)
{
    if (profile->store)
        store_free(TAKE(profile->store));
    strings_free(&profile->paths);
    free(TAKE(profile->symbols));
    free(TAKE(profile->sysroot));
}

struct error *profile_spare_file(const struct profile *profile, const char *path)
{
    vector_for_each (own, &profile->paths)
        if (file_is_same(*own, path))
            return error_new("%s is the profile being read, so it is not overwritten", path);
    return NULL;
}

const char *function_name(const struct store *store, function_id function)
{
    return text_at(store, function_label(store, function));
}

const char *function_module_name(const struct store *store, function_id function)
{
    const struct module *module = module_at(store, function_at(store, function)->module);
    const char *path = text_at(store, module->path), *name = path_base(path);
    /* Packages give their files the same few names. */
    if (module->kind == MODULE_SCRIPT && module->role != SCRIPT_PROGRAM && name > path)
        for (name--; name > path && name[-1] != '/';)
            name--;
    return module->path ? name : NULL;
}

bool function_is_kernel(const struct store *store, function_id function)
{
    return module_at(store, function_at(store, function)->module)->kind == MODULE_KERNEL;
}

bool function_is_marker(const struct store *store, function_id function, const char *marker)
{
    return function_at(store, function)->kind == FUNCTION_MARKER &&
           strcmp(function_name(store, function), marker) == 0;
}

bool function_is_stack_mark(const struct store *store, function_id function)
{
    return function_is_marker(store, function, MARKER_TRUNCATED) ||
           function_is_marker(store, function, MARKER_INFERRED);
}
