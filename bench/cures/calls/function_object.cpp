// A tiny lambda is called through std::function.
#include <cstdio>
#include <functional>
#include <vector>

#ifdef FIXED
template <class Step>
#else
using Step = std::function<unsigned(unsigned)>;
#endif
__attribute__((noinline)) void apply_all(std::vector<unsigned> &values, const Step &step)
{
    for (unsigned &value : values)
        value = step(value); // cure: inline
}

int main()
{
    std::vector<unsigned> values(2000, 1);
    for (unsigned round = 0; round < 80000; round++)
        apply_all(values, [round](unsigned value) { return value + round; });
    printf("%u\n", values[7]);
}
