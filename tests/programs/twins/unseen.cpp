/* The C++ loops that only score the rules. Never change a rule to suit one of them. */
#include "twins/twin.h"

#include <deque>
#include <map>
#include <string>
#include <vector>

REAL long iterate_map(const std::map<uint64_t, long> &map, size_t passes)
{
    long sum = 0;
    while (passes--)
        for (const auto &entry : map)
            sum += entry.second ^ static_cast<long>(passes);
    return sum;
}

static void run_iterate_map()
{
    size_t all = 1 << 20, size = is_twin ? 128 : all;
    std::map<uint64_t, long> map;
    for (size_t i = 0; i < size; i++)
        map[scramble(i)] = 1;
    MEASURE(all, iterate_map(map, all / size));
    exit(0);
}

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

REAL long add_areas(const std::vector<const Shape *> &shapes)
{
    long sum = 0;
    for (const Shape *shape : shapes)
        sum += shape->area(3);
    return sum;
}

static void run_add_areas()
{
    const Polygon<3> triangle;
    const Polygon<4> square;
    const Polygon<5> pentagon;
    const Polygon<6> hexagon;
    const Shape *const kinds[] = {&triangle, &square, &pentagon, &hexagon};
    std::vector<const Shape *> shapes(1 << 17);
    for (size_t i = 0; i < shapes.size(); i++)
        shapes[i] = kinds[(is_twin ? i >> 12 : scramble(i)) % 4];
    MEASURE(shapes.size(), add_areas(shapes));
}

struct Order {
    std::string customer, note;
    int quantity = 1, price = 2;
    double discounts[4] = {};
};

REAL long add_orders(const std::deque<Order> &orders, size_t passes)
{
    long sum = 0;
    while (passes--)
        for (const Order &order : orders)
            sum += order.quantity * order.price ^ static_cast<long>(passes);
    return sum;
}

static void run_add_orders()
{
    size_t all = 1 << 21;
    std::deque<Order> orders(is_twin ? 128 : all);
    MEASURE(all, add_orders(orders, all / orders.size()));
    exit(0);
}

REAL size_t edit_distance(const std::string &a, const std::string &b, std::vector<size_t> &row)
{
    for (size_t j = 0; j <= b.size(); j++)
        row[j] = j;
    for (size_t i = 0; i < a.size(); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size(); j++) {
            size_t best = std::min(diagonal + (a[i] != b[j]), std::min(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[b.size()];
}

static void run_edit_distance()
{
    size_t size = is_twin ? 300 : 3000;
    std::string a(size, 'a'), b(size, 'b');
    std::vector<size_t> row(size + 1);
    MEASURE(size * size, edit_distance(a, b, row));
}

int main(int argc, char **argv)
{
    static const twin_case cases[] = {CASE(iterate_map), CASE(add_areas), CASE(add_orders),
                                      CASE(edit_distance)};
    return run_case(argc, argv, cases, sizeof cases / sizeof *cases);
}
