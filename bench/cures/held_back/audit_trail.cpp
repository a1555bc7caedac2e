// A logger flushes its file after every entry.
#include "../common.h"
#include <fstream>
#include <string_view>
#include <unistd.h>

class AuditTrail
{
  public:
    explicit AuditTrail(const char *path) : out(path)
    {
    }

    void note(std::string_view who, std::string_view what)
    {
        out << who << ' ' << what << '\n';
#ifndef FIXED
        out.flush(); // cure: batch-calls
#endif
    }

    long size()
    {
        return out.tellp();
    }

  private:
    std::ofstream out;
};

int main()
{
    char path[] = "/tmp/audit-XXXXXX";
    int fd = mkstemp(path);
    if (fd < 0)
        return 1;
    AuditTrail trail(path);
    unlink(path);
    close(fd);
    const std::string_view users[] = {"amara", "bo", "carlos", "dagny"};
    const std::string_view actions[] = {"signed in", "opened a file", "signed out"};
    for (int i = 0; i < 450000; i++)
        trail.note(users[scramble(i) % 4], actions[i % 3]); // cure: batch-calls
    printf("%ld bytes\n", trail.size());
}
