/* In place of decode_x86.c. Nothing is decoded before a decoder has been prepared. */
#include "base/system/library.h"
#include "code/decoders.h"

struct error *x86_prepare(void)
{
    return library_left_out("Zydis 4, which decodes x86 code");
}

void x86_decode(enum machine machine, size_t size, struct instruction *instruction)
{
    (void)machine, (void)size, (void)instruction;
    abort();
}

void x86_print(enum machine machine, const struct instruction *instruction, struct buffer *text)
{
    (void)machine, (void)instruction, (void)text;
    abort();
}

struct x86_layout x86_layout_of(const struct instruction *instruction)
{
    (void)instruction;
    abort();
}
