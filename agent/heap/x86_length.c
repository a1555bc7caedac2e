#include "x86_length.h"

#include <string.h>

struct x86_opcode {
    unsigned map, code; /* map 0 has the opcodes of one byte, and 1 those after 0F */
    bool is_short, is_wide;
};

static bool within(unsigned code, unsigned first, unsigned last)
{
    return code >= first && code <= last;
}

static bool among(unsigned code, const char *codes)
{
    return code && strchr(codes, (int)code);
}

static const uint8_t *read_opcode(const uint8_t *at, struct x86_opcode *opcode)
{
    for (; among(*at, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"); at++)
        opcode->is_short |= *at == 0x66;
    if (within(*at, 0x40, 0x4f))
        opcode->is_wide = *at++ & 8;
    if (*at == 0xc5) {
        opcode->map = 1;
        at += 2;
    } else if (*at == 0xc4 || *at == 0x62) {
        opcode->map = at[1] & 7;
        at += *at == 0xc4 ? 3 : 4;
    } else if (*at == 0x0f) {
        opcode->map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += opcode->map == 1 ? 1 : 2;
    }
    opcode->code = *at;
    return at + 1;
}

static bool has_modrm(struct x86_opcode opcode)
{
    unsigned code = opcode.code;
    if (opcode.map == 0)
        return (code < 0x40 && code % 8 < 4) || within(code, 0x80, 0x8f) ||
               within(code, 0xd0, 0xd3) || within(code, 0xd8, 0xdf) ||
               among(code, "\x63\x69\x6b\xc0\xc1\xc6\xc7\xf6\xf7\xfe\xff");
    return opcode.map > 1 ||
           !(within(code, 0x05, 0x0b) || within(code, 0x30, 0x37) || within(code, 0x80, 0x8f) ||
             within(code, 0xc8, 0xcf) || among(code, "\x77\xa0\xa1\xa2\xa8\xa9\xaa"));
}

static unsigned immediate_size(struct x86_opcode opcode, unsigned extension)
{
    unsigned code = opcode.code, full = opcode.is_short && !opcode.is_wide ? 2 : 4;
    if (opcode.map > 1)
        return opcode.map == 3;
    if (opcode.map == 1)
        return within(code, 0x80, 0x8f)
                   ? 4
                   : among(code, "\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6");
    if (code == 0xe8 || code == 0xe9)
        return 4;
    if (within(code, 0xa0, 0xa3) || (within(code, 0xb8, 0xbf) && opcode.is_wide))
        return 8;
    if ((code < 0x40 && code % 8 == 5) || within(code, 0xb8, 0xbf) ||
        among(code, "\x68\x69\x81\xa9\xc7") || (code == 0xf7 && extension < 2))
        return full;
    if (among(code, "\xc2\xc8\xca"))
        return code == 0xc8 ? 3 : 2;
    return (code < 0x40 && code % 8 == 4) || within(code, 0x70, 0x7f) || within(code, 0xb0, 0xb7) ||
           within(code, 0xe0, 0xe7) || among(code, "\x6a\x6b\x80\x83\xa8\xc0\xc1\xc6\xcd\xeb") ||
           (code == 0xf6 && extension < 2);
}

static enum x86_transfer transfer_of(struct x86_opcode opcode, unsigned extension)
{
    unsigned code = opcode.code;
    if (opcode.map)
        return opcode.map == 1 && within(code, 0x80, 0x8f) ? TRANSFER_BRANCH : TRANSFER_NONE;
    if (within(code, 0x70, 0x7f))
        return TRANSFER_BRANCH;
    if (code == 0xe8 || code == 0xe9 || code == 0xeb)
        return code == 0xe8 ? TRANSFER_CALL : TRANSFER_JUMP;
    if (code == 0xc3 || (code == 0xff && extension == 4))
        return TRANSFER_END;
    /* Loops, a debugger's breakpoint, xbegin, and the calls that push their own address. */
    return within(code, 0xe0, 0xe3) || code == 0xcc || (code == 0xc7 && extension == 7) ||
                   (code == 0xff && within(extension, 2, 5))
               ? TRANSFER_OTHER
               : TRANSFER_NONE;
}

struct x86_length x86_measure(const uint8_t *code)
{
    struct x86_length length = {0};
    struct x86_opcode opcode = {0};
    const uint8_t *at = read_opcode(code, &opcode);
    unsigned extension = 0;
    if (has_modrm(opcode)) {
        unsigned mode = *at >> 6, base = *at & 7;
        extension = *at++ >> 3 & 7;
        if (mode == 0 && base == 5)
            length.relative_at = (unsigned)(at - code);
        if (mode != 3 && base == 4)
            base = *at++ & 7;
        at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    }
    unsigned immediate = immediate_size(opcode, extension);
    length.size = (unsigned)(at - code) + immediate;
    length.transfer = transfer_of(opcode, extension);
    length.condition = opcode.code & 15;
    length.is_padding =
        opcode.map == 0 ? among(opcode.code, "\x90\xcc") : opcode.map == 1 && opcode.code == 0x1f;
    if (within(length.transfer, TRANSFER_BRANCH, TRANSFER_CALL)) {
        int32_t distance = *at < 0x80 ? *at : *at - 0x100;
        if (immediate == sizeof distance)
            memcpy(&distance, at, sizeof distance);
        length.target = code + length.size + distance;
    }
    return length;
}
