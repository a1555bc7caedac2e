// The mean is worked out again for each item.
#include <cstdio>
#include <numeric>
#include <vector>

__attribute__((noinline)) double mean(const std::vector<double> &values)
{
    return std::accumulate(values.begin(), values.end(), 0.0) /
           static_cast<double>(values.size()); // cure: hoist
}

int main()
{
    std::vector<double> values(20000, 1.5), scaled(values.size());
#ifdef FIXED
    double known = mean(values);
#endif
    for (size_t i = 0; i < values.size(); i++)
#ifdef FIXED
        scaled[i] = values[i] / known;
#else
        scaled[i] = values[i] / mean(values); // cure: hoist
#endif
    printf("%g\n", scaled[5]);
}
