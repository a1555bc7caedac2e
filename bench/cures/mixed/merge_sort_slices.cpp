// A merge sort makes new vectors at every level.
#include <algorithm>
#include <cstdio>
#include <vector>

#ifdef FIXED
static void merge_sort(int *items, int *spare, size_t count)
{
    if (count < 2)
        return;
    merge_sort(items, spare, count / 2);
    merge_sort(items + count / 2, spare, count - count / 2);
    std::merge(items, items + count / 2, items + count / 2, items + count, spare);
    std::copy(spare, spare + count, items);
}
#else
static void merge_sort(std::vector<int> &items)
{
    if (items.size() < 2)
        return;
    auto middle = items.begin() + static_cast<long>(items.size() / 2);
    std::vector<int> left(items.begin(), middle),
        right(middle, items.end()); // cure: reuse-allocation, avoid-copy
    merge_sort(left);
    merge_sort(right);
    std::merge(left.begin(), left.end(), right.begin(), right.end(), items.begin());
}
#endif

int main()
{
    std::vector<int> items(4096), spare(4096);
    for (int round = 0; round < 1800; round++) {
        for (int i = 0; i < 4096; i++)
            items[static_cast<size_t>(i)] = round - i;
#ifdef FIXED
        merge_sort(items.data(), spare.data(), items.size());
#else
        merge_sort(items);
#endif
    }
    printf("%d\n", items[0]);
}
