/* Which functions a user's text stands for. */
#pragma once

#include "base/text/pattern.h"
#include "store/rows.h"

/* Both set chosen[id] for each of them, and return whether there is any. Folded code is chosen with
 * each function that it may be. */

/* A name as it is shown, or with its parameters, or else a short name with all its overloads. */
bool choose_functions_named(const struct store *store, const char *name, bool *chosen);
/* The same, but a short name is also a regular expression. That is tried on short names, so that
 * `std::` does not catch draw(std::string), and on those that are shown only if it has a \( or \[.
 */
bool choose_functions_matching(const struct store *store, const struct pattern *pattern,
                               bool *chosen);

/* For --from: those of that name, or else those that match it. Finding none is an error. */
MUST_USE struct error *choose_starting_functions(const struct store *store, const char *text,
                                                 bool *chosen);

/* For --search: whether the name holds the text in either case, or matches it. */
bool search_finds(const struct pattern *search, const char *name);
