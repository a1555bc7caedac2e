/* The code that a recording lacks, from the file that ran. A browser has no files, so the viewer's
 * engine has its own version of these. */
#pragma once

#include "analysis/code/known_code.h"

/* NULL, with a warning in the index, when the file is gone or has changed. */
struct known_routine *code_file_routine(struct code_index *index, struct known_module *module,
                                        uint64_t address, function_id function);
/* Fills the `sites` of such a routine. */
void code_file_sites(struct code_index *index, struct known_routine *known);
/* The name at an address, or NULL. The caller frees it. */
char *code_file_label(struct known_module *module, uint64_t address);
void code_file_close(struct known_module *module);
