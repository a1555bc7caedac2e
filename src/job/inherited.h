/* The signal mask, dispositions, limits and descriptors that dwell was started with. A launched
 * program is to get them as if dwell were not there. */
#pragma once

/* Notes them, then raises dwell's own limit on descriptors. Call it before changing the signal
 * mask. Later calls do nothing. */
void inherited_note(void);

/* Brings back the signal mask, dispositions and limits, just before an exec. */
void inherited_restore(void);

/* Closes the descriptors, so that a pipe or a lock ends when the program closes it. Standard error
 * stays, and so does any that leads to one of the two paths, which may be NULL. */
void inherited_close(const char *output, const char *report);
