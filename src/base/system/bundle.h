/* In the portable archive dwell runs on a loader, libraries and data of its own, which
 * portable/launcher.c starts. Nothing of them may reach the programs that dwell runs. */
#pragma once

/* The launcher's last variable, which names the archive's folder. */
#define BUNDLE_VARIABLE "DWELL_BUNDLE="
/* The launcher puts this before each LD_ variable. Those are for the host's programs. */
#define BUNDLE_HIDING_PREFIX "DWELL_HIDDEN_"
#define BUNDLE_RUNTIME "libexec/dwell"

/* Makes the environment what the launcher was given, and sets the locale's character set. */
void bundle_start(void);

/* The archive's folder, or NULL if this dwell is not from one. */
const char *bundle_folder(void);

/* Between these two, libraries find the archive's locale and terminal descriptions. No other thread
 * may use the environment meanwhile. */
char **bundle_enter(void);
void bundle_leave(char **saved);

/* The host's file of certificate authorities, where the archive's libcurl would miss it. */
const char *bundle_authorities(void);
