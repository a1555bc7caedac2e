/* The words and cures for what a program makes its libraries and the kernel do. */
#pragma once

#include "analysis/causes/words/draft.h"

/* Moves the time of a habit that the model of the machine left unknown to CAUSE_LIBRARY. */
void habit_explains(const struct hotspot *hotspot, struct assessment *assessment);
/* Whether a hotspot's habit is all there is to say of it. If not, describe its cause first. */
bool habit_settles(const struct hotspot *hotspot);
/* For a hotspot that has a habit. */
void describe_habit(struct finding_draft *draft);

/* Offers a cure if a hotspot spends its CPU time on a lock that other threads want too. */
void describe_contention(struct finding_draft *draft);

/* Adds the evidence on a hotspot's system calls, and offers to batch them if they move little.
 * `call` is the library function that the program calls for them, or NULL. */
void describe_system_calls(struct finding_draft *draft, const char *call,
                           struct prescription batch);
