// Writes an audit trail of logins. Slow: std::endl flushes the file after every line.
#include "../common.h"
#include <fstream>
#include <string>
#include <unistd.h>
#include <vector>

constexpr int EVENTS = 500000;

APART void note(std::ostream &log, const std::string &user, bool accepted)
{
    log << user << (accepted ? " ok" : " refused");
#ifdef FIXED
    log << '\n';
#else
    log << std::endl; // cure: batch-calls
#endif
}

int main()
{
    char path[] = "/tmp/audit-XXXXXX";
    int fd = mkstemp(path);
    if (fd < 0)
        return 1;
    std::ofstream log(path, std::ios::app);
    unlink(path);
    close(fd);
    std::vector<std::string> users;
    for (int i = 0; i < 500; i++)
        users.push_back("user" + std::to_string(i));
    for (int i = 0; i < EVENTS; i++)
        note(log, users[scramble(i) % users.size()], i % 17 != 0);
    log.flush();
    printf("%ld bytes\n", long(log.tellp()));
}
