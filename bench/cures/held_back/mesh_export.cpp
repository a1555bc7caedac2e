// A mesh is saved as text with std::endl, which flushes after every line.
#include "../common.h"
#include <fstream>
#include <unistd.h>

APART void save_face(std::ostream &out, int a, int b, int c)
{
    out << "f " << a << ' ' << b << ' ' << c;
#ifdef FIXED
    out << '\n';
#else
    out << std::endl; // cure: batch-calls
#endif
}

int main()
{
    char path[] = "/tmp/mesh-XXXXXX";
    int file = mkstemp(path);
    if (file < 0)
        return 1;
    std::ofstream out(path);
    unlink(path);
    close(file);
    const int side = 450;
    for (int row = 0; row + 1 < side; row++)
        for (int column = 1; column < side; column++) {
            int at = row * side + column;
            save_face(out, at, at + 1, at + side);            // cure: batch-calls
            save_face(out, at + 1, at + side + 1, at + side); // cure: batch-calls
        }
    return !out.flush();
}
