/* From a code object's file, name and lines to a location. */
#pragma once

#include "base/string_map.h"
#include "store/release.h"
#include "store/rows.h"

struct python_script;

/* A zeroed one with its `store` set is ready. */
struct python_scripts {
    struct store *store;
    struct string_map by_file;
};

void python_scripts_free(struct python_scripts *scripts);
void python_scripts_forget_rows(struct python_scripts *scripts, const struct live_rows *live);
/* `file` is a co_filename, which may be relative to the folder that the process is in. */
struct python_script *python_scripts_find(struct python_scripts *scripts, uint32_t pid,
                                          const char *file);
/* A plain name is qualified from the script's source. */
location_id python_script_location(struct python_script *script, const char *name, bool is_plain,
                                   uint32_t first_line, uint32_t line);
