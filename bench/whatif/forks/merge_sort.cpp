/* Real sorting: two unequal halves, then a merge. The edit sorts less of the first half.
 * edits: sort_first 60, generate 50 */
#include "work.h"

#include <algorithm>
#include <random>
#include <thread>
#include <vector>

using Numbers = std::vector<unsigned>;

__attribute__((noipa)) static void generate(Numbers &numbers)
{
    std::mt19937 random;
    unsigned draws = (unsigned)(8 * part_left("generate"));
    for (unsigned &number : numbers) {
        random.discard(draws - 1);
        number = random();
    }
}

__attribute__((noipa)) static void sort_first(Numbers &numbers)
{
    for (int block = 0; block < 40 * part_left("sort_first"); block++)
        std::sort(numbers.begin() + 100000 * block, numbers.begin() + 100000 * (block + 1));
}

__attribute__((noipa)) static void sort_second(Numbers &numbers)
{
    std::sort(numbers.begin() + 4000000, numbers.end());
}

int main()
{
    Numbers numbers(6000000);
    generate(numbers);
    std::thread first(sort_first, std::ref(numbers)), second(sort_second, std::ref(numbers));
    first.join();
    second.join();
}
