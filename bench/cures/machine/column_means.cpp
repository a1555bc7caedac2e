/* Goes down the columns of a vector of rows. */
#include "common.h"

#include <vector>

using Table = std::vector<std::vector<float>>;

APART void add_columns(const Table &rows, std::vector<float> &sums)
{
#ifdef FIXED
    for (size_t row = 0; row < rows.size(); row++)
        for (size_t column = 0; column < sums.size(); column++)
#else
    for (size_t column = 0; column < sums.size(); column++)
        for (size_t row = 0; row < rows.size(); row++) // cure: reorder-loops
#endif
            sums[column] += rows[row][column]; // cure: reorder-loops
}

int main()
{
    Table rows(3000, std::vector<float>(2500, 0.5f));
    std::vector<float> sums(2500);
    for (int round = 0; round < 10; round++)
        add_columns(rows, sums);
    printf("%.0f\n", sums[5]);
}
