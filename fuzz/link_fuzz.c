/* What the host of `record --ssh` sends. Whatever names it asks for, no file is written. */
#include "base/text/lines.h"
#include "fuzz.h"
#include "remote/mirror.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(link_free) struct link link = link_over(-1, -1);
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        link.streams[i] =
            (struct link_stream){open("/dev/null", O_RDWR | O_CLOEXEC), .is_source = !i};
    buffer_append(&link.received.bytes, data, size);
    for (struct link_message message; link_next(&link, &message);) {
        AUTO_FREE char *path =
            mirror_path(&(struct mirror_receiver){.output = "a.dwell"}, &message);
        if (path &&
            (strchr(path, '/') || !text_starts_with(path, "a.") || !text_ends_with(path, ".dwell")))
            abort();
        link_wait(&link, NULL, 0, 0);
    }
    return 0;
}
