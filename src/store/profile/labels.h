/* The name that a function is shown under: its short one, with only as much of its parameters, file
 * and module as tells it from the others in the profile, as in draw(Mesh) or parse [json.c]. */
#pragma once

#include "store/rows.h"

/* Sets the label of every function. */
void label_functions(struct store *store);
/* Gives a function of another store the label that it has in a module of `store`, if it is there.
 */
void label_as_in(const struct store *store, module_id module, struct store *other,
                 function_id function);

/* The id of the text that function_name() gives. */
text_id function_label(const struct store *store, function_id function);
const char *function_short_name(const struct store *store, function_id function);
/* With parameters, where they are known. */
const char *function_signature(const struct store *store, function_id function);
