/* Follows a shuffled array of pointers, and works a while on each object. */
#include "../common.h"

#include <vector>

struct Object {
    uint64_t seed = 0x9e3779b97f4a7c15, rest[7] = {};
};

APART uint64_t add_hashes(const std::vector<Object *> &objects)
{
    uint64_t sum = 0;
    for (size_t i = 0; i + 8 < objects.size(); i++) {
#ifdef FIXED
        __builtin_prefetch(objects[i + 8]);
#endif
        uint64_t value = objects[i]->seed; // cure: prefetch
        for (int round = 0; round < 6; round++)
            value = scramble(value + round);
        sum += value;
    }
    return sum;
}

int main()
{
    constexpr size_t count = 1 << 20;
    std::vector<Object> store(count);
    std::vector<Object *> objects(count);
    for (size_t i = 0; i < count; i++)
        objects[i] = &store[scramble(i) % count];
    uint64_t total = 0;
    for (size_t round = 0; hidden(round) < 8; round++)
        total += add_hashes(objects);
    printf("%lu\n", total);
}
