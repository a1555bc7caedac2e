// Adjusts the levels of a photograph. Slow: each pixel goes through a std::function.
#include "../common.h"
#include <functional>
#include <vector>

constexpr int PIXELS = 1 << 18, STEPS = 1400;

#ifdef FIXED
template <class Filter> APART void apply_filter(std::vector<uint8_t> &image, Filter filter)
#else
APART void apply_filter(std::vector<uint8_t> &image, const std::function<int(int)> &filter)
#endif
{
    for (uint8_t &pixel : image) // cure: inline, vectorise, parallelise
        pixel = filter(pixel);   // cure: inline, vectorise, parallelise
}

int main()
{
    std::vector<uint8_t> image(hidden(PIXELS));
    for (int i = 0; i < PIXELS; i++)
        image[i] = scramble(i);
    long preview = 0;
    for (int step = 0; step < STEPS; step++) {
        int by = step % 5 + 1;
        auto lift = [by](int v) { return v + by; };  // cure: inline, vectorise, parallelise
        auto invert = [](int v) { return 255 - v; }; // cure: inline, vectorise, parallelise
        if (step % 3)
            apply_filter(image, lift);
        else
            apply_filter(image, invert);
        preview += image[step];
    }
    printf("%ld\n", preview);
}
