#include "collect/python/walk/layout.h"

#include <string.h>

static const struct python_layout layouts[] = {
    {
        .minor = 10,
        .state = {.finalizing = 16,
                  .first_interpreter = 32,
                  .first_thread = 8,
                  .gc = 616,
                  .gil = 352,
                  .collecting = 200},
        .thread = {.next = 8, .interpreter = 16, .frame = 24, .cframe = 48, .root_cframe = 264},
        .cframe = {.previous = 8},
        .frame =
            {.previous = 24, .code = 32, .instruction = 96, .stack_depth = 80, .generator = 88},
        .code = {.name = 112, .file = 104, .first_line = 40, .lines = 120},
        .string = {.ascii_data = 48, .compact_data = 72},
    },
    {
        .minor = 11,
        .state = {.finalizing = 24,
                  .first_interpreter = 40,
                  .first_thread = 16,
                  .gc = 648,
                  .gil = 360,
                  .collecting = 200},
        .thread = {.next = 8,
                   .interpreter = 16,
                   .cframe = 56,
                   .native_id = 160,
                   .chunk = 296,
                   .chunk_top = 304,
                   .chunk_end = 312},
        .cframe = {.previous = 16, .frame = 8},
        .frame = {.previous = 48,
                  .code = 32,
                  .instruction = 56,
                  .owner = 69,
                  .is_entry = 68,
                  .locals = 72},
        .code = {.name = 128,
                 .file = 112,
                 .first_line = 72,
                 .lines = 136,
                 .first_traceable = 168,
                 .locals = 76,
                 .stack_size = 68,
                 .instructions = 184},
        .string = {.ascii_data = 48, .compact_data = 72},
    },
    {
        .minor = 12,
        .state = {.finalizing = 24,
                  .first_interpreter = 40,
                  .first_thread = 72,
                  .gc = 112,
                  .gil = 384,
                  .collecting = 200},
        .thread = {.next = 8,
                   .interpreter = 16,
                   .cframe = 56,
                   .native_id = 144,
                   .chunk = 232,
                   .chunk_top = 240,
                   .chunk_end = 248},
        .cframe = {.previous = 8, .frame = 0},
        .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70, .locals = 72},
        .code = {.name = 128,
                 .file = 112,
                 .first_line = 68,
                 .lines = 136,
                 .first_traceable = 176,
                 .locals = 72,
                 .stack_size = 64,
                 .instructions = 192},
        .string = {.ascii_data = 40, .compact_data = 56},
    },
    {
        .minor = 13,
        .published = {.finalizing = 4,
                      .first_interpreter = 5,
                      .next_interpreter = 8,
                      .first_thread = 9,
                      .gc = 10,
                      .gil = 14,
                      .collecting = 72},
        .thread = {.next = 8,
                   .interpreter = 16,
                   .frame = 72,
                   .native_id = 160,
                   .chunk = 232,
                   .chunk_top = 240,
                   .chunk_end = 248},
        .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70, .locals = 72},
        .code = {.name = 128,
                 .file = 112,
                 .first_line = 68,
                 .lines = 136,
                 .first_traceable = 184,
                 .locals = 72,
                 .stack_size = 64,
                 .instructions = 200},
        .string = {.ascii_data = 40, .compact_data = 56},
    },
    {
        .minor = 14,
        .published = {.finalizing = 4,
                      .first_interpreter = 5,
                      .next_interpreter = 8,
                      .first_thread = 9,
                      .gc = 11,
                      .gil = 15,
                      .collecting = 82},
        .thread = {.next = 8,
                   .interpreter = 16,
                   .frame = 72,
                   .native_id = 160,
                   .chunk = 232,
                   .chunk_top = 240,
                   .chunk_end = 248},
        .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 74, .locals = 80},
        .code = {.name = 128,
                 .file = 112,
                 .first_line = 68,
                 .lines = 136,
                 .first_traceable = 192,
                 .locals = 72,
                 .stack_size = 64,
                 .instructions = 208},
        .string = {.ascii_data = 40, .compact_data = 56},
    },
};

/* The first words of _Py_DebugOffsets, and the levels of a release in its version. */
enum {
    COOKIE,
    VERSION,
    IS_FREE_THREADED,
    RELEASE_CANDIDATE = 0xc,
};

const char *python_layout_find(uint32_t minor, const uint64_t runtime[PYTHON_PUBLISHED_WORDS],
                               struct python_layout *layout)
{
    if (minor < PYTHON_OLDEST || minor > PYTHON_NEWEST)
        return "dwell reads CPython 3.10 to 3.14";
    *layout = layouts[minor - PYTHON_OLDEST];
    const struct python_state_layout *word = &layout->published;
    if (!word->first_interpreter)
        return NULL;
    if (memcmp(&runtime[COOKIE], "xdebugpy", sizeof *runtime) != 0 ||
        runtime[VERSION] >> 16 != (3 << 8 | minor) ||
        (runtime[VERSION] >> 4 & 0xf) < RELEASE_CANDIDATE)
        return "dwell reads no alpha or beta release";
    if (runtime[IS_FREE_THREADED])
        return "dwell reads no free-threaded build";
    layout->state = (struct python_state_layout){
        .finalizing = (uint32_t)runtime[word->finalizing],
        .first_interpreter = (uint32_t)runtime[word->first_interpreter],
        .next_interpreter = (uint32_t)runtime[word->next_interpreter],
        .first_thread = (uint32_t)runtime[word->first_thread],
        .gc = (uint32_t)runtime[word->gc],
        .gil = (uint32_t)runtime[word->gil],
        .collecting = (uint32_t)runtime[word->collecting],
    };
    return NULL;
}
