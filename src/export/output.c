#include "export/output.h"

#include "base/lines.h"

#include <fcntl.h>
#include <sys/stat.h>

/* These are links, which must be written through and never replaced. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return fileno(stdout);
    if (strcmp(path, "/dev/stderr") == 0)
        return fileno(stderr);
    if (text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/"))
        return (int)strtol(strrchr(path, '/') + 1, NULL, 10);
    return -1;
}

struct error *output_open(struct output *output, const char *path, FILE *stream)
{
    *output = (struct output){.stream = stream, .name = path ? path : "the output"};
    if (!path)
        return NULL;
    int descriptor = descriptor_named(path);
    if (descriptor < 0) {
        TRY(output_file_create(&output->file, path));
        descriptor = output->file.descriptor;
    }
    if (output->file.temporary) {
        mode_t mask = umask(0077);
        umask(mask);
        fchmod(descriptor, 0666 & ~mask);
    }
    fflush(stream);
    output->stream = fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w");
    output->owns_stream = output->stream != NULL;
    return output->stream ? NULL : error_errno("cannot write %s", path);
}

struct error *output_finish(struct output *output)
{
    if (fflush(output->stream) || ferror(output->stream))
        return error_errno("cannot write %s", output->name);
    return output->file.path ? output_file_publish(&output->file, false) : NULL;
}

void output_close(struct output *output)
{
    if (output->owns_stream)
        fclose(output->stream);
    if (output->file.path)
        output_file_close(&output->file);
    *output = (struct output){0};
}
