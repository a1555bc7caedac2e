/* Finds the files of a run that took place at another time or on another machine. */
#pragma once

#include "base/map.h"
#include "base/string_map.h"
#include "elf/module.h"
#include "process/naming/renaming.h"

/* A zeroed one looks nowhere but at the recorded path. */
struct module_search {
    const char *sysroot;
    struct string_map by_build_id; /* the paths, as `struct strings` */
};

MUST_USE struct error *module_search_open(struct module_search *search,
                                          const struct symbol_folders *folders);
void module_search_free(struct module_search *search);

/* The file with this build id, joined with its debug file, or NULL. The caller closes it. */
struct elf_module *module_search_find(const struct module_search *search, const char *path,
                                      const char *build_id);
/* Whatever is at the path under the sysroot or, without one, here. The caller checks it. */
struct elf_module *module_search_at(const struct module_search *search, const char *path);

/* The vdso that the running kernel gives programs like this one, or NULL. */
struct elf_module *own_vdso(void);
