// A tiny operation on each pixel is called through std::function.
#include "../common.h"
#include <algorithm>
#include <functional>
#include <vector>

using Image = std::vector<int>;

#ifdef FIXED
template <class Operation> APART void adjust(Image &image, const Operation &operation)
#else
APART void adjust(Image &image, const std::function<int(int)> &operation) // cure: inline
#endif
{
    for (int &pixel : image)      // cure: inline
        pixel = operation(pixel); // cure: inline
}

APART int commonest(const Image &image)
{
    int counts[256] = {};
    for (int pixel : image)
        counts[pixel & 255]++;
    return std::max_element(counts, counts + 256) - counts;
}

int main()
{
    Image original(320 * 240), image;
    for (size_t i = 0; i < original.size(); i++)
        original[i] = scramble(i) & 255;
    long total = 0;
    for (int frame = 0; frame < 900; frame++) {
        int lift = frame % 16;
        image = original;
        adjust(image, [=](int v) { return v + lift; });   // cure: inline
        adjust(image, [](int v) { return v * 15 >> 4; }); // cure: inline
        adjust(image, [](int v) { return 255 - v; });     // cure: inline
        total += commonest(image);
    }
    printf("%ld\n", total);
}
