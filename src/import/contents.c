#include "import/contents.h"

#include "base/system/file.h"
#include "import/perf/file.h"
#include "store/file/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define LARGEST_FILE ((size_t)4 << 30)
#define LARGEST_STREAM ((size_t)1 << 30) /* from a pipe, or out of gzip */

static bool is_gzip(const uint8_t *data, size_t size)
{
    return size >= 2 && data[0] == 0x1f && data[1] == 0x8b;
}

static void end_inflating(z_stream *stream)
{
    inflateEnd(stream);
}

static struct error *gunzip(const struct buffer *packed, struct buffer *plain)
{
    enum {
        STEP = 1 << 20,
        GZIP_WRAPPING = 16
    };
    AUTO(end_inflating) z_stream stream = {0};
    if (packed->size > LARGEST_STREAM || inflateInit2(&stream, GZIP_WRAPPING + MAX_WBITS) != Z_OK)
        return error_new("too large to unpack");
    stream.next_in = packed->data;
    stream.avail_in = (uInt)packed->size;
    while (plain->size <= LARGEST_STREAM) {
        stream.next_out = buffer_reserve(plain, STEP);
        stream.avail_out = STEP;
        int status = inflate(&stream, Z_NO_FLUSH);
        plain->size += STEP - stream.avail_out;
        if (status == Z_STREAM_END && !is_gzip(stream.next_in, stream.avail_in))
            return NULL;
        if (status == Z_STREAM_END)
            inflateReset(&stream);
        else if (status != Z_OK)
            return error_new("the gzip data is damaged or cut short");
    }
    return error_new("it unpacks to more than the limit of %zu MB", LARGEST_STREAM >> 20);
}

static struct error *read_unwrapped(int descriptor, struct buffer *contents)
{
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    TRY(file_read_descriptor(descriptor, regular ? LARGEST_FILE : LARGEST_STREAM, contents));
    if (is_gzip(contents->data, contents->size)) {
        AUTO(buffer_free) struct buffer packed = *contents;
        *contents = (struct buffer){0};
        TRY(gunzip(&packed, contents));
    }
    return contents->size ? NULL : error_new("the file is empty");
}

struct error *contents_read(const char *path, struct buffer *contents)
{
    if (strcmp(path, "-") == 0)
        return error_wrap(read_unwrapped(STDIN_FILENO, contents), "standard input");
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_errno("cannot open %s", path);
    return error_wrap(read_unwrapped(descriptor, contents), "%s", path);
}

bool contents_map(const char *path, struct file_image *image)
{
    struct file_identity identity;
    if (strcmp(path, "-") != 0 && file_identify(path, &identity) && identity.size > 1 << 20)
        error_free(image_open(path, image));
    if (!perf_file_recognise(image->bytes, image->size) &&
        !recording_recognise(image->bytes, image->size))
        image_close(image);
    return image->bytes != NULL;
}

uint64_t contents_written_unix_ns(const char *path)
{
    struct file_identity identity;
    return path && strcmp(path, "-") != 0 && file_identify(path, &identity) ? identity.modified_ns
                                                                            : 0;
}
