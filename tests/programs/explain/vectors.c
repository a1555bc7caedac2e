/* Loops that compilers turn into many kinds of vector instruction, for checking the emulator. */
#include "explain/data.h"

enum {
    COUNT = 67
};

#define MIX(name, type)                                                                            \
    REAL type name(type *restrict out, const type *a, const type *b, const uint8_t *picks)         \
    {                                                                                              \
        type most = 0;                                                                             \
        for (int i = 0; i < COUNT; i++) {                                                          \
            out[2 * i] = (type)(a[i] > b[i] ? a[i] - b[i] : a[i] * b[COUNT - i] + picks[i]);       \
            out[2 * i + 1] = (type)(a[picks[i] % 64] / 8 + b[i]);                                  \
            most = out[2 * i] > most ? out[2 * i] : most;                                          \
        }                                                                                          \
        return most;                                                                               \
    }                                                                                              \
    static type run_##name(const uint8_t *picks)                                                   \
    {                                                                                              \
        type in[2 * COUNT + 1], out[2 * COUNT];                                                    \
        for (int i = 0; i <= 2 * COUNT; i++)                                                       \
            in[i] = (type)(picks[i] - 100);                                                        \
        return name(out, in, in + COUNT, picks);                                                   \
    }

MIX(mix_bytes, int8_t)
MIX(mix_shorts, int16_t)
MIX(mix_words, uint32_t)
MIX(mix_longs, int64_t)
MIX(mix_floats, float)
MIX(mix_doubles, double)

int main(void)
{
    uint64_t words[32];
    char text[64];
    for (uint64_t round = 0;; round++) {
        for (size_t i = 0; i < 32; i++)
            words[i] = scramble(round + i);
        const uint8_t *picks = (const uint8_t *)words;
        sink = run_mix_bytes(picks) + run_mix_shorts(picks) + (double)run_mix_words(picks) +
               (double)run_mix_longs(picks) + run_mix_floats(picks) + run_mix_doubles(picks);
        snprintf(text, sizeof text, "%lu", (unsigned long)words[0]);
        sink = (double)strlen(text) + (memchr(words, 7, sizeof words) != NULL);
    }
}
