// Every item is of one kind, and is asked for a field by a virtual call.
#include <cstdio>
#include <vector>

struct Sensor {
    virtual ~Sensor() = default;
    virtual int value() const = 0;
};
struct Thermometer final : Sensor {
    int value() const override
    {
        return reading;
    }
    int reading = 3;
};
struct Barometer final : Sensor {
    int value() const override
    {
        return 1013;
    }
};
#ifdef FIXED
using Item = Thermometer;
#else
using Item = Sensor;
#endif

__attribute__((noinline)) long add_up(const std::vector<Item *> &items)
{
    long total = 0;
    for (const Item *item : items)
        total += item->value(); // cure: inline
    return total;
}

int main(int count, char **)
{
    std::vector<Thermometer> all(1000);
    std::vector<Item *> items;
    for (auto &one : all)
        items.push_back(&one);
    Sensor *other = new Barometer;
    long total = other->value() * count;
    for (size_t round = 0; round < 200000; round++) {
        all[round % 1000].reading++;
        total += add_up(items);
    }
    printf("%ld\n", total);
}
