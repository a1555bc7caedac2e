// A shared_ptr is passed by value, in a program that has had a second thread.
#include <cstdio>
#include <memory>
#include <thread>

struct Cell {
    long value = 3;
};

#ifdef FIXED
using CellArgument = const std::shared_ptr<Cell> &;
#else
using CellArgument = std::shared_ptr<Cell>;
#endif

__attribute__((noinline)) long weigh(CellArgument cell, long factor)
{
    return cell->value++ * factor;
}

int main()
{
    std::thread([] {}).join();
    auto cell = std::make_shared<Cell>();
    long total = 0;
    for (long i = 0; i < 25000000; i++)
        total ^= weigh(cell, i); // cure: avoid-copy
    printf("%ld\n", total);
}
