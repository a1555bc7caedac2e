// The indexes of random grades above the median are collected.
#include <cstdio>
#include <random>
#include <vector>

__attribute__((noinline)) static int collect(const std::vector<int> &grades, int *passed)
{
    int count = 0, size = static_cast<int>(grades.size());
    for (int i = 0; i < size; i++) {
#ifdef FIXED
        passed[count] = i;
        count += grades[i] >= 50;
#else
        if (grades[i] >= 50)     // cure: remove-branch
            passed[count++] = i; // cure: remove-branch
#endif
    }
    return count;
}

int main()
{
    std::vector<int> grades(200000), passed(200001);
    std::minstd_rand random;
    for (int &grade : grades)
        grade = static_cast<int>(random() % 100);
    long total = 0;
    for (int turn = 0; turn < 600; turn++)
        total += collect(grades, passed.data());
    std::printf("%ld\n", total);
}
