#include "page/page.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/system/install.h"
#include "base/system/progress.h"
#include "base/text/glyph.h"
#include "page/extras.h"
#include "store/packed/packed.h"
#include "store/tables/code/source_text.h"
#include "table/result.h"

#include <zlib.h>

enum {
    LARGEST_ENGINE = 64 << 20,
    /* With more samples, their times are rounded, or the nanoseconds would be most of the file. */
    MOST_EXACT_SAMPLES = 300000,
    STEPS_IN_A_PERIOD = 10,
    /* The engine addresses 4 GB, and needs most of that for its trees. */
    MOST_ROWS = 40000000,
};

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(viewer_script, VIEWER_BUNDLE "/viewer.js");
EMBED(worker_script, VIEWER_BUNDLE "/worker.js");
EMBED(viewer_style, VIEWER_BUNDLE "/viewer.css");

/* The policy forbids the page any request, whatever a recording holds. */
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:; style-src 'unsafe-inline'; "
    "img-src data:\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>dwell</title>\n";

struct error *page_find_engine(char **path)
{
    return error_wrap(
        install_find_library("dwell-engine.wasm", path),
        "dwell was built without the viewer. Install esbuild, clang, lld, wasi-libc and "
        "libclang-rt-dev-wasm32, and run make again");
}

/* A power of ten. */
static uint64_t time_step_ns(const struct store *store)
{
    uint64_t step = sample_end(store) > MOST_EXACT_SAMPLES ? 100 * MICROSECOND : 1;
    table_for_each (run, run, store)
        while (step > MICROSECOND &&
               (!run->frequency || step * STEPS_IN_A_PERIOD * run->frequency > SECOND))
            step /= 10;
    return step;
}

/* viewer/src/engine/plots.ts declares it. */
static json_t *manifest_json(const struct page_request *request)
{
    const struct query_options *options = request->options;
    const char *const given[][2] = {
        {"metric", options->metric},
        {"symbols", request->import->symbols},
        {"sysroot", request->import->sysroot},
        {"interpreter", request->import->keeps_interpreter ? "on" : NULL},
        {"no-inline", options->no_inline ? "on" : NULL},
    };
    json_t *object = json_object(), *files = json_array(), *maps = json_array();
    for (size_t i = 0; i < LENGTH(given); i++)
        if (given[i][1])
            json_object_set_new(object, given[i][0], json_of_text(given[i][1]));
    for (char *const *operand = request->operands; *operand; operand++)
        json_array_append_new(files, json_of_text(*operand));
    if (!json_array_size(files))
        json_array_append_new(files, json_string(DEFAULT_RECORDING));
    for (size_t i = 0; i < request->search->map_count; i++)
        json_array_append_new(maps, json_of_text(request->search->maps[i]));
    return json_pack("{ss so so so so so so sb sI}", "dwell", install_version(), "options", object,
                     "only", json_of_strings(&request->only), "answers",
                     request->answers ? json_incref(request->answers) : json_object(), "files",
                     files, "sourceMaps", maps, "base",
                     json_of_text(request->base ? request->base->paths.items[0] : NULL), "noSource",
                     request->no_source || (request->search->recorded_only &&
                                            source_text_end(request->query->store) == 1),
                     "timeStep", (json_int_t)time_step_ns(request->query->store));
}

static struct error *append_profile(struct packed_store *packed, const struct profile *profile)
{
    buffer_append_uleb(&packed->texts, profile ? profile->paths.count : 0);
    if (!profile)
        return NULL;
    if (sample_end(profile->store) > MOST_ROWS || stack_end(profile->store) > MOST_ROWS)
        return error_new(
            "a page holds at most %d million samples, and as many frames of distinct stacks",
            MOST_ROWS / 1000000);
    vector_for_each (path, &profile->paths) {
        AUTO_FREE char *valid = text_as_utf8(*path);
        buffer_append(&packed->texts, valid, strlen(valid) + 1);
    }
    store_pack(profile->store, time_step_ns(profile->store), packed);
    return NULL;
}

/* The manifest and a NUL, the engine after its size, and what engine/main.c loads, but for the
 * numbers, which follow. */
static struct error *gather(const struct page_request *request, const char *engine_path,
                            struct packed_store *packed, struct buffer *contents)
{
    json_t *manifest = manifest_json(request);
    AUTO_FREE char *text = json_dumps(manifest, JSON_COMPACT);
    json_decref(manifest);
    buffer_append(contents, text, strlen(text) + 1);

    AUTO(buffer_free) struct buffer engine = {0};
    TRY(file_read(engine_path, LARGEST_ENGINE, &engine));
    buffer_append(contents, &(uint32_t){(uint32_t)engine.size}, sizeof(uint32_t));
    buffer_append(contents, engine.data, engine.size);

    if (request->no_source)
        store_clear(request->query->profile->store, &source_text_schema);
    if (request->base)
        store_clear(request->base->store, &source_text_schema);
    TRY(append_profile(packed, request->query->profile));
    TRY(append_profile(packed, request->base));
    progress_show("Reading the code for the viewer");
    extras_pack(request, packed);
    buffer_append_uleb(contents, packed->texts.size);
    buffer_append(contents, packed->texts.data, packed->texts.size);
    return NULL;
}

/* Five letters for four bytes, from '%' to 'z' without '<'. A sixteenth less than base64. */
static void append_base85(struct buffer *page, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, bytes + at, LESSER(size - at, sizeof word));
        for (int digit = 0; digit < 5; digit++, word /= 85)
            buffer_append_byte(page, (uint8_t)('%' + word % 85 + ('%' + word % 85 >= '<')));
    }
}

static struct error *append_deflated(struct buffer *page, const struct buffer *contents,
                                     const struct buffer *numbers)
{
    z_stream stream = {.next_in = contents->data, .avail_in = (uInt)contents->size};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL,
                              Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, contents->size + numbers->size);
    AUTO_FREE uint8_t *deflated = stream.next_out = xmalloc(stream.avail_out);
    status = status == Z_OK ? deflate(&stream, Z_BLOCK) : status;
    /* Among packed numbers a match that is no run is chance, and costs more than it saves. */
    status = status == Z_OK ? deflateParams(&stream, Z_DEFAULT_COMPRESSION, Z_RLE) : status;
    stream.next_in = numbers->data;
    stream.avail_in = (uInt)numbers->size;
    status = status == Z_OK ? deflate(&stream, Z_FINISH) : status;
    size_t size = stream.total_out;
    deflateEnd(&stream);
    if (status != Z_STREAM_END)
        return error_new("cannot compress the profile: %s", zError(status));
    buffer_printf(
        page, "<script id=\"contents\" type=\"application/octet-stream\" data-size=\"%zu\">", size);
    append_base85(page, deflated, size);
    buffer_append_text(page, "</script>\n");
    return NULL;
}

struct error *page_build(const struct page_request *request, const char *engine_path,
                         struct buffer *page)
{
    AUTO(buffer_free) struct buffer contents = {0};
    struct packed_store packed = {0};
    struct error *error = gather(request, engine_path, &packed, &contents);
    AUTO(buffer_free) struct buffer numbers = packed.numbers;
    buffer_free(&packed.texts);
    progress_end();
    TRY(error);
    /* A file that is cut short keeps its start, so the notice and the script come before the data.
     */
    buffer_printf(page,
                  "%s<style>%s</style>\n<body>\n<p class=\"loading\">Reading the profile. If this "
                  "stays, JavaScript is off or the file was cut short.</p>\n"
                  "<script id=\"worker\" type=\"text/plain\">%s</script>\n<script>%s</script>\n",
                  head, viewer_style, worker_script, viewer_script);
    return append_deflated(page, &contents, &numbers);
}
