#include "support/unit.h"

#include <ftw.h>
#include <string.h>

void assert_success(struct error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

void assert_failure(struct error *error, const char *part_of_message)
{
    if (!error || !strstr(error->message, part_of_message))
        fail_msg("expected an error with \"%s\", got: %s", part_of_message,
                 error ? error->message : "success");
    error_free(error);
}

static char scratch[] = "/tmp/dwell-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *scratch_path(const char *name)
{
    static bool made;
    if (!made) {
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
        made = true;
    }
    return xformat("%s/%s", scratch, name);
}
