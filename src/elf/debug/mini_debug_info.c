#include "elf/debug/mini_debug_info.h"

#include "base/buffer.h"
#include "elf/internal.h"

#include <lzma.h>

enum {
    STEP = 1 << 16,
    LARGEST_MIB = 256,
};

struct error *mini_debug_info_open(const struct elf_module *module, struct elf_module **file)
{
    struct cursor packed = elf_section_bytes(module, elf_section(module, ".gnu_debugdata"));
    if (!cursor_left(&packed))
        return NULL;
    AUTO(buffer_free) struct buffer plain = {0};
    AUTO(lzma_end) lzma_stream stream = {.next_in = packed.at, .avail_in = cursor_left(&packed)};
    lzma_ret status = lzma_stream_decoder(&stream, LARGEST_MIB << 20, 0);
    while (status == LZMA_OK) {
        if (plain.size > LARGEST_MIB << 20)
            return error_new(".gnu_debugdata holds more than the limit of %d MiB", LARGEST_MIB);
        stream.next_out = buffer_reserve(&plain, STEP);
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        plain.size += STEP - stream.avail_out;
    }
    if (status != LZMA_STREAM_END)
        return error_new(".gnu_debugdata cannot be decompressed");
    return elf_module_from_memory(".gnu_debugdata", plain.data, plain.size, file);
}
