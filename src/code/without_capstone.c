/* In place of decode_aarch64.c. Nothing is decoded before a decoder has been prepared. */
#include "base/system/library.h"
#include "code/decoders.h"

struct error *aarch64_prepare(void)
{
    return library_left_out("Capstone, which decodes AArch64 code");
}

void aarch64_decode(size_t size, struct instruction *instruction)
{
    (void)size, (void)instruction;
    abort();
}

void aarch64_print(const struct instruction *instruction, struct buffer *text)
{
    (void)instruction, (void)text;
    abort();
}
