// The blend mode of two layers is called through std::function for every byte.
#include "../common.h"
#include <algorithm>
#include <functional>
#include <vector>

using Layer = std::vector<uint8_t>;

#ifdef FIXED
template <class Mode>
#else
using Mode = std::function<uint8_t(uint8_t, uint8_t)>;
#endif
APART void blend(Layer &canvas, const Layer &top, const Mode &mode)
{
    auto from = top.begin();
    for (uint8_t &value : canvas)     // cure: inline
        value = mode(value, *from++); // cure: inline
}

int main()
{
    Layer canvas(hidden(320 * 240 * 3)), glow(canvas.size());
    for (size_t i = 0; i < glow.size(); i++)
        glow[i] = scramble(i);
    auto average = [](uint8_t a, uint8_t b) -> uint8_t { return (a + b) / 2; }; // cure: inline
    auto invert = [](uint8_t a, uint8_t b) -> uint8_t { return a ^ b; };        // cure: inline
    long sum = 0;
    for (int frame = 0; frame < 650; frame++) {
        blend(canvas, glow, average);
        blend(canvas, glow, invert);
        sum += canvas[frame];
    }
    printf("%ld\n", sum);
}
