// Spends its time in a template's member, under a lambda and an exception's handler.
#include "workloads/truth.h"

namespace geometry
{
template <typename Number> struct Mesh {
    __attribute__((always_inline)) void smooth()
    {
        BURN_CPU(300 * MS);
    }
    REAL void refine()
    {
        smooth();
    }
};

namespace
{
template <typename Work> REAL void recover(Work work)
{
    try {
        throw 1;
    } catch (int) {
        work();
    }
}
} // namespace
} // namespace geometry

int main()
{
    geometry::recover([] { geometry::Mesh<double>().refine(); });
}
