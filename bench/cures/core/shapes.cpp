/* Virtual calls on objects of four classes, in no order. */
#include "../common.h"

#include <memory>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    virtual long area(long size) const = 0;
};

template <int Sides> struct Polygon : Shape {
    long area(long size) const override
    {
        return size * Sides + Sides;
    }
};

APART long add_areas(const std::vector<const Shape *> &shapes)
{
    long sum = 0;
    for (const Shape *shape : shapes)
        sum += shape->area(3); // cure: group-by-kind
    return sum;
}

int main()
{
    const Polygon<3> triangle;
    const Polygon<4> square;
    const Polygon<5> pentagon;
    const Polygon<6> hexagon;
    const Shape *const kinds[] = {&triangle, &square, &pentagon, &hexagon};
    std::vector<const Shape *> shapes;
#ifdef FIXED
    for (uint64_t kind = 0; kind < 4; kind++)
        for (uint64_t i = 0; i < 100000; i++)
            if (scramble(i) % 4 == kind)
                shapes.push_back(kinds[kind]);
#else
    for (uint64_t i = 0; i < 100000; i++)
        shapes.push_back(kinds[scramble(i) % 4]);
#endif
    long total = 0;
    for (size_t round = 0; hidden(round) < 600; round++)
        total += add_areas(shapes);
    printf("%ld\n", total);
}
