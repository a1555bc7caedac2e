/* Transposes a matrix without blocks. */
#include "../common.h"

#include <vector>

#ifdef FIXED
constexpr size_t block = 8;
#else
constexpr size_t block = 2048;
#endif

APART void transpose(const float *from, float *to, size_t side)
{
    for (size_t top = 0; top < side; top += block)
        for (size_t left = 0; left < side; left += block)
            for (size_t i = top; i < top + block; i++)
                for (size_t j = left; j < left + block; j++) // cure: reorder-loops
                    to[j * side + i] = from[i * side + j];   // cure: reorder-loops
}

int main()
{
    constexpr size_t side = 2048;
    std::vector<float> a(side * side, 1.5f), b(side * side);
    for (int round = 0; round < 8; round++)
        transpose(a.data(), b.data(), hidden(side)), transpose(b.data(), a.data(), hidden(side));
    printf("%.1f\n", a[7]);
}
