/* Hashes long blocks one after another. */
#include "common.h"

#include <vector>

constexpr size_t length = 4096;
constexpr uint64_t prime = 0x100000001b3;

APART uint64_t hash_all(const std::vector<uint8_t> &bytes)
{
    uint64_t all = 0;
#ifdef FIXED
    for (const uint8_t *at = bytes.data(); at < bytes.data() + bytes.size(); at += 4 * length) {
        uint64_t a = 1, b = 1, c = 1, d = 1;
        for (size_t i = 0; i < length; i++) {
            a = (a ^ at[i]) * prime, b = (b ^ at[length + i]) * prime;
            c = (c ^ at[2 * length + i]) * prime, d = (d ^ at[3 * length + i]) * prime;
        }
        all += a + b + c + d;
    }
#else
    for (const uint8_t *at = bytes.data(); at < bytes.data() + bytes.size(); at += length) {
        uint64_t hash = 1;
        for (size_t i = 0; i < length; i++)
            hash = (hash ^ at[i]) * prime; // cure: break-chain
        all += hash;
    }
#endif
    return all;
}

int main()
{
    std::vector<uint8_t> bytes(64 * length);
    for (size_t i = 0; i < bytes.size(); i++)
        bytes[i] = static_cast<uint8_t>(scramble(i));
    uint64_t total = 0;
    for (size_t round = 0; hidden(round) < 1500; round++)
        total += hash_all(bytes);
    printf("%lu\n", total);
}
