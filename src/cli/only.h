/* --only OPTION=VALUE, which reads a profile as a page made with that option holds it. */
#pragma once

#include "cli/option.h"
#include "query/query.h"

/* Appends OPTION=VALUE for each option that selects. */
void only_words_of(const struct query_options *options, struct strings *words);

/* Puts the part that the words select in the place of the profile's store. */
MUST_USE struct error *profile_keep_only(struct profile *profile, const struct words *only);
