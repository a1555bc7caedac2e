// A queue is a vector whose first item is erased.
#include <cstdio>
#include <deque>
#include <vector>

int main()
{
#ifdef FIXED
    std::deque<long> queue(20000, 1);
#else
    std::vector<long> queue(20000, 1);
#endif
    long total = 0;
    for (long i = 0; i < 100000; i++) {
        total += queue.front();
        queue.erase(queue.begin()); // cure: change-container
        queue.push_back(i);
    }
    printf("%ld\n", total);
}
