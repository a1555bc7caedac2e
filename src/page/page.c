#include "page/page.h"

#include "base/system/library.h"
#include "page/parts.h"

#include <nettle/base64.h>
#include <zlib.h>

#define NETTLE_FUNCTIONS(each) each(nettle_base64_encode_raw)
LAZY_LIBRARY(nettle, "libnettle.so.8", NETTLE_FUNCTIONS)

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(viewer_script, VIEWER_BUNDLE "/viewer.js");
EMBED(viewer_style, VIEWER_BUNDLE "/viewer.css");

/* The policy forbids the page any request, whatever a recording holds. */
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>dwell</title>\n";

static struct error *append_packed(struct buffer *page, const struct buffer *payload)
{
    z_stream stream = {.next_in = payload->data, .avail_in = (uInt)payload->size};
    if (stream.avail_in != payload->size)
        return error_new(
            "the profile is too large for one page: narrow it with --time or --thread");
    /* Among packed numbers a short match is chance, and costs more than it saves. */
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL,
                              Z_FILTERED);
    stream.avail_out = (uInt)deflateBound(&stream, payload->size);
    AUTO_FREE uint8_t *deflated = stream.next_out = xmalloc(stream.avail_out);
    status = status == Z_OK ? deflate(&stream, Z_FINISH) : status;
    size_t size = stream.total_out;
    deflateEnd(&stream);
    if (status != Z_STREAM_END)
        return error_new("cannot compress the profile: %s", zError(status));

    TRY(nettle_load());
    size_t letters = BASE64_ENCODE_RAW_LENGTH(size);
    nettle.nettle_base64_encode_raw((char *)buffer_reserve(page, letters), size, deflated);
    page->size += letters;
    return NULL;
}

struct error *page_build(const struct page_request *request, struct buffer *page)
{
    AUTO(buffer_free) struct buffer payload = {0};
    TRY(payload_build(request, &payload));
    buffer_printf(
        page,
        "%s<style>%s</style>\n<body>\n<noscript>This profile needs JavaScript.</noscript>\n"
        "<script id=\"payload\" type=\"application/octet-stream\">",
        head, viewer_style);
    TRY(append_packed(page, &payload));
    buffer_printf(page, "</script>\n<script>%s</script>\n", viewer_script);
    return NULL;
}
