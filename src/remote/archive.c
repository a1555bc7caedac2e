#include "remote/archive.h"

#include "base/system/file.h"
#include "base/system/install.h"
#include "base/text/shell_words.h"

#include <string.h>
#include <sys/utsname.h>

enum {
    LARGEST_ARCHIVE = 256 << 20
};

static struct error *pack_this_dwell(struct buffer *archive)
{
    AUTO_FREE char *packer = NULL;
    TRY(install_find_library("dwell-pack", &packer));
    AUTO_FREE char *command = shell_words_join((char *[]){packer, NULL});
    FILE *output = popen(command, "re");
    if (!output)
        return error_errno("cannot run %s", packer);
    struct error *error = file_read_descriptor(fileno(output), LARGEST_ARCHIVE, archive);
    return pclose(output) && !error ? error_new("cannot pack this dwell for the host") : error;
}

struct error *archive_read(const char *machine, const char *given, struct buffer *archive)
{
    if (given)
        return file_read(given, LARGEST_ARCHIVE, archive);
    struct utsname own;
    if (!uname(&own) && !strcmp(own.machine, machine))
        return pack_this_dwell(archive);
    if (strcmp(machine, "x86_64") != 0 && strcmp(machine, "aarch64") != 0)
        return error_new("the host is %s, and dwell runs only on x86_64 and aarch64", machine);
    AUTO_FREE char *name = xformat("dwell-%s-linux-%s.tar.gz", install_version(), machine);
    AUTO_FREE char *path = NULL;
    AUTO_ERROR struct error *missing = install_find_library(name, &path);
    if (missing)
        return error_new("the host is %s, and this dwell is not. Make %s with `make portable "
                         "ARCH=%s`, and name it with --archive",
                         machine, name, machine);
    return file_read(path, LARGEST_ARCHIVE, archive);
}
