// A range loop copies each row that it only reads.
#include <cstdio>
#include <vector>

int main()
{
    std::vector<std::vector<int>> rows(200, std::vector<int>(300, 3));
    long total = 0;
    for (int round = 0; round < 25000; round++)
#ifdef FIXED
        for (const auto &row : rows)
#else
        for (auto row : rows) // cure: avoid-copy
#endif
            total += row[static_cast<size_t>(total) % 256];
    printf("%ld\n", total);
}
