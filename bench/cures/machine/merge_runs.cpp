/* Merges two sorted runs whose values interleave at random. */
#include "common.h"

#include <vector>

APART size_t intersect(const std::vector<int> &a, const std::vector<int> &b, int *out)
{
    size_t i = 0, j = 0, size = 0;
    for (size_t n = a.size(), m = b.size(); i < n && j < m;) {
        int left = a[i], right = b[j];
#ifdef FIXED
        out[size] = left;
        size += left == right, i += left <= right, j += right <= left;
#else
        if (left < right) { // cure: remove-branch
            i++;
        } else if (right < left) { // cure: remove-branch
            j++;
        } else {
            out[size++] = left, i++, j++;
        }
#endif
    }
    return size;
}

int main()
{
    std::vector<int> a, b, out(1 << 18);
    for (int i = 0; i < 1 << 18; i++) {
        if (scramble(i) & 1)
            a.push_back(i);
        if (scramble(i) & 2)
            b.push_back(i);
    }
    size_t total = 0;
    for (size_t round = 0; hidden(round) < 500; round++)
        total += intersect(a, b, out.data());
    printf("%zu\n", total);
}
