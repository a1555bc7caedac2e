// Every third reading is rejected by an exception.
#include <cstdio>
#include <stdexcept>
#include <string>

__attribute__((noinline)) long calibrate(long reading)
{
    if (reading % 3 == 0)
#ifdef FIXED
        return 0;
#else
        throw std::range_error("reading " + std::to_string(reading)); // cure: avoid-exceptions
#endif
    for (int step = 0; step < 100; step++)
        reading = reading * 7 % 1000003;
    return reading;
}

int main()
{
    long total = 0;
    for (long i = 0; i < 400000; i++) {
        try {
            total += calibrate(i);
        } catch (const std::range_error &) {
        }
    }
    printf("%ld\n", total);
}
