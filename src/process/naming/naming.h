/* Gives each location row its site. Debug information is read on threads of its own, so that
 * recording never waits for it; only these calls touch the store. */
#pragma once

#include "process/modules.h"

struct naming;

/* Warnings go to `run`. A thread starts with the first work, with every signal blocked. */
struct naming *naming_new(struct store *store, run_id run, struct modules *modules);
void naming_free(struct naming *naming);

/* Hands over the locations that are new, and writes the names that are ready. Never waits. */
void naming_advance(struct naming *naming);
/* While this is set, naming_advance() leaves the kernel and the system's libraries for later. Their
 * names take most of the work, and their files stay as they are. */
void naming_postpone_system(struct naming *naming, bool postpones);
/* Returns when every location has its site. More may be added afterwards. */
void naming_finish(struct naming *naming);

/* For evicting rows: see collect/interface/collector.h. */
void naming_keep_rows(const struct naming *naming, struct live_rows *live);
void naming_forget_rows(struct naming *naming, const struct live_rows *live);
