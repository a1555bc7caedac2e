/* The name and the command line under which a forked process shows in ps, and is found by pkill. */
#pragma once

/* Returns a copy of main()'s arguments, since title_set() writes over the originals. */
char **title_prepare(char **arguments);

/* The command line becomes the name and then the words, which may be NULL, as far as they fit. */
void title_set(const char *name, char *const *words);
