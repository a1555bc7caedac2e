// Small items are kept in a linked list.
#include <cstdio>
#include <list>
#include <vector>

int main()
{
#ifdef FIXED
    std::vector<int> values;
#else
    std::list<int> values;
#endif
    for (int i = 0; i < 50000; i++)
        values.push_back(i);
    long total = 0;
    for (int round = 0; round < 3000; round++)
        for (int value : values)    // cure: change-container
            total += value ^ round; // cure: change-container
    printf("%ld\n", total);
}
