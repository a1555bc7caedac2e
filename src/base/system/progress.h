/* One line on standard error that says what is being waited for. It shows only on a terminal, and
 * only once the work has taken a noticeable time. */
#pragma once

#include "base/memory.h"

/* Cheap enough to call often. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);
/* Wipes the line. Call it before anything else is printed. */
void progress_end(void);
