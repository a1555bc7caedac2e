// A file is flushed after every line.
#include <cstdio>
#include <fstream>

int main()
{
    std::ofstream report("report.txt");
    for (int i = 0; i < 300000; i++)
#ifdef FIXED
        report << "item " << i << '\n';
#else
        report << "item " << i << std::endl; // cure: batch-calls
#endif
    return remove("report.txt");
}
