/* Marks from C++, in several threads and in a child process. */
#include <dwell.h>

#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static void serve(int requests)
{
    for (int i = 0; i < requests; i++) {
        dwell::task request("request");
        dwell::task parse("parse <\"é\">");
    }
}

int main()
{
    dwell::frame whole("whole");
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back(serve, 5000);
    for (auto &thread : threads)
        thread.join();
    serve(1);
    if (fork() == 0) {
        serve(99);
        _exit(0);
    }
    wait(nullptr);
}
