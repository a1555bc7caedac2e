#include "store/script.h"

location_id location_of_script_line(struct store *store, const struct script_line *line)
{
    text_id file = text_intern(store, line->file);
    module_id module =
        module_intern(store, &(struct module){.path = file,
                                              .kind = MODULE_SCRIPT,
                                              .language = text_intern(store, line->language),
                                              .role = line->role});
    function_id function =
        function_intern(store, &(struct function){.name = text_intern(store, line->function),
                                                  .module = module,
                                                  .file = file,
                                                  .line = line->function_line});
    site_id site =
        site_intern(store, &(struct site){.function = function, .file = file, .line = line->line});
    return location_intern(store, &(struct location){.module = module, .site = site});
}

bool store_has_scripts(const struct store *store)
{
    table_for_each (module, module, store)
        if (module->kind == MODULE_SCRIPT)
            return true;
    return false;
}

bool function_is_script(const struct store *store, function_id function)
{
    return module_at(store, function_at(store, function)->module)->kind == MODULE_SCRIPT;
}

const char *function_language(const struct store *store, function_id function)
{
    const struct module *module = module_at(store, function_at(store, function)->module);
    return module->kind == MODULE_SCRIPT ? text_at(store, module->language) : NULL;
}
