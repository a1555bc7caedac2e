#include "base/system/bundle.h"

#include "base/text/glyph.h"
#include "base/text/lines.h"
#include "base/vector.h"

#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

static const char *folder;
static int runtime_descriptor = -1;

static void restore_environment(void)
{
    char **end = environ;
    while (*end)
        end++;
    if (end == environ || !text_starts_with(end[-1], BUNDLE_VARIABLE))
        return;
    folder = TAKE(end[-1]) + strlen(BUNDLE_VARIABLE);
    for (char **entry = environ; *entry; entry++)
        if (text_starts_with(*entry, BUNDLE_HIDING_PREFIX "LD_"))
            *entry += strlen(BUNDLE_HIDING_PREFIX);
}

void bundle_start(void)
{
    restore_environment();
    /* Only the character set: numbers are written and read the same way everywhere. */
    bool has_locale = setlocale(LC_CTYPE, "");
    if (!folder)
        return;
    char **saved = bundle_enter();
    glyph_load_locale();
    if (!has_locale)
        setlocale(LC_CTYPE, "C.UTF-8");
    bundle_leave(saved);
}

const char *bundle_folder(void)
{
    return folder;
}

char **bundle_enter(void)
{
    static struct strings entries;
    char **saved = environ;
    if (!folder)
        return saved;
    const char *terminals = getenv("TERMINFO_DIRS") ?: "";
    AUTO_FREE char *runtime = xformat("%s/" BUNDLE_RUNTIME, folder);
    /* Both variables are lists, in which a colon cannot be quoted. */
    if (strchr(runtime, ':')) {
        runtime_descriptor = open(runtime, O_PATH | O_CLOEXEC);
        free(runtime);
        runtime = xformat("/proc/self/fd/%d", runtime_descriptor);
    }
    strings_free(&entries);
    vector_push(&entries, xformat("LOCPATH=%s/locale", runtime));
    vector_push(&entries, xformat("TERMINFO_DIRS=%s:%s/terminfo", terminals, runtime));
    for (char **entry = saved; *entry; entry++)
        vector_push(&entries, xstrdup(*entry));
    vector_push(&entries, NULL);
    environ = entries.items;
    return saved;
}

void bundle_leave(char **saved)
{
    environ = saved;
    auto_close(&runtime_descriptor);
    runtime_descriptor = -1;
}

const char *bundle_authorities(void)
{
    static const char *const files[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Alpine, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora, RHEL */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
    };
    for (size_t i = 0; folder && i < LENGTH(files); i++)
        if (access(files[i], R_OK) == 0)
            return files[i];
    return NULL;
}
