// Functions that share a short name, each of which takes some time. Built with second.cpp.
// -DEDITED moves its lines and changes one function's parameters, as a later build would.
#include "workloads/truth.h"

#ifdef EDITED
#line 100
#define TEXT const Text &
#else
#define TEXT Text
#endif

struct Mesh {
};
struct Text {
};

struct Grid {
    REAL void at()
    {
        BURN_CPU(20 * MS);
    }
    REAL void at() const
    {
        BURN_CPU(21 * MS);
    }
};

struct Shape {
    REAL virtual ~Shape()
    {
        BURN_CPU(22 * MS);
    }
};

REAL void draw(Mesh)
{
    BURN_CPU(60 * MS);
}
REAL void draw(TEXT)
{
    BURN_CPU(23 * MS);
}
REAL void draw(Mesh mesh, Text text)
{
    draw(mesh);
    draw(text);
}

INLINED void scale(const char *)
{
    BURN_CPU(24 * MS);
}
INLINED void scale(unsigned long, const Mesh &)
{
    BURN_CPU(25 * MS);
}

template <typename Work> INLINED void apply(Work work)
{
    work();
}

namespace
{
REAL void hidden()
{
    BURN_CPU(26 * MS);
}
} // namespace
static REAL void helper()
{
    BURN_CPU(27 * MS);
}
REAL void alone(int)
{
    BURN_CPU(28 * MS);
}

void second();

int main()
{
    draw(Mesh{}, Text{});
    Grid grid;
    grid.at();
    static_cast<const Grid &>(grid).at();
    Shape *volatile shape = new Shape;
    delete shape;
    scale("");
    scale(0, Mesh{});
    apply([]() __attribute__((always_inline)) { BURN_CPU(29 * MS); });
    apply([]() __attribute__((always_inline)) { BURN_CPU(30 * MS); });
    hidden();
    helper();
    alone(0);
    second();
}
