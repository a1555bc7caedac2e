/* The folders of PATH, as execvp() searches them. */
#pragma once

#include "base/vector.h"

/* Appends them in order. An empty one is ".", and without PATH they are /bin and /usr/bin. */
void search_path_folders(struct strings *folders);
/* The file that a command of this name would run, or NULL. The caller frees it. */
char *search_path_find(const char *name);
