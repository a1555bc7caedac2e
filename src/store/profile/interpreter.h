/* Makes a script's stacks read as its author thinks of them. */
#pragma once

#include "store/store.h"

/* By location, whether it is an interpreter's own code; NULL where none is. The caller frees it. */
bool *interpreter_locations(const struct store *store);

/* Gives the role of a library to native code that scripts call, unless its source was found. */
void mark_script_libraries(struct store *store);

/* Takes an interpreter's frames out of all stacks, so that their time is the script's. Where no
 * script runs, one [interpreter] stands for them. */
void fold_interpreter(struct store *store);
