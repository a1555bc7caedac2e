// A scratch vector is grown from nothing on every call.
#include <cstdio>
#include <vector>

__attribute__((noinline)) unsigned digit_sum(unsigned number)
{
#ifdef FIXED
    static std::vector<unsigned> digits;
    digits.clear();
#else
    std::vector<unsigned> digits;
#endif
    for (; number; number /= 4)
        digits.push_back(number % 4); // cure: reuse-allocation
    unsigned sum = 0;
    for (unsigned digit : digits)
        sum += digit;
    return sum;
}

int main()
{
    unsigned total = 0;
    for (unsigned i = 0; i < 3000000; i++)
        total += digit_sum(i);
    printf("%u\n", total);
}
