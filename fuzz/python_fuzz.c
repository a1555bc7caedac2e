/* An interpreter's memory, and a script's source. The first byte chooses the version. Memory that
 * is being changed need not agree with itself, so each read simply gets the next bytes. */
#include "base/text/lines.h"
#include "collect/python/names/qualified.h"
#include "collect/python/walk/walk.h"
#include "fuzz.h"

static bool read_next(void *input, enum python_memory memory __attribute__((unused)),
                      uint64_t address __attribute__((unused)), void *bytes, size_t size)
{
    const uint8_t *next = cursor_bytes(input, size);
    if (next)
        memcpy(bytes, next, size);
    return next;
}

static void walk_frames(struct cursor input)
{
    uint8_t choice = cursor_u8(&input);
    uint32_t minor = PYTHON_OLDEST + choice % (PYTHON_NEWEST - PYTHON_OLDEST + 1);
    uint64_t runtime[PYTHON_PUBLISHED_WORDS] = {[1] = (3 << 8 | minor) << 16 | 0xf0};
    memcpy(runtime, "xdebugpy", sizeof *runtime);
    struct python_layout layout;
    if (python_layout_find(minor, runtime, &layout))
        abort();
    size_t room = choice < 128 ? 4096 : choice - 128U;
    AUTO_FREE uint8_t *snapshot = xmalloc(room);
    struct python_walk walk = {&layout,
                               .read = read_next,
                               .context = &input,
                               .stacks = {{1, UINT32_MAX}},
                               .snapshot = snapshot,
                               .room = room};
    python_walk_all(&walk);
    if (walk.size > room)
        abort();
}

static void qualify_names(const uint8_t *data, size_t size)
{
    AUTO(lines_free) struct lines text = lines_over(data, size);
    AUTO(strings_free) struct strings lines = {0};
    for (const char *line; (line = lines_next(&text));)
        vector_push(&lines, xstrdup(line));
    struct python_scopes *scopes = python_scopes_of_lines(&lines);
    for (uint32_t line = 0; line <= LESSER(lines.count + 1, 64); line++) {
        free(python_scopes_qualify(scopes, "run", line));
        free(python_scopes_qualify(scopes, "<lambda>", line));
    }
    python_scopes_free(scopes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    walk_frames(cursor_over(data, size));
    qualify_names(data, size);
    return 0;
}
