/* In place of client.c. No server is ever opened. */
#include "base/system/library.h"
#include "export/pyroscope/client.h"

struct error *pyroscope_open(const char *url, const char *name, struct pyroscope **server)
{
    (void)url, (void)name, (void)server;
    return library_left_out("libcurl");
}

void pyroscope_close(struct pyroscope *server __attribute__((unused)))
{
}

struct upload_outcome pyroscope_send(struct pyroscope *server, const struct upload *upload,
                                     const _Atomic uint64_t *deadline)
{
    (void)server, (void)upload, (void)deadline;
    abort();
}
