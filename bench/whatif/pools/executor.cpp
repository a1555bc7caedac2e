/* Two workers take functions from a queue. One task in the middle outlasts all the others.
 * edits: transcode_video 75, resize_photo 50, list_files 100 */
#include "channel.h"
#include "work.h"

#include <functional>
#include <thread>

COMPUTES(list_files)
COMPUTES(resize_photo)
COMPUTES(transcode_video)

int main()
{
    Channel<std::function<void()>> tasks(100);
    auto serve = [&] {
        while (auto task = tasks.take())
            (*task)();
    };
    std::thread first(serve), second(serve);
    list_files(50e3);
    for (int file = 0; file < 60; file++)
        if (file == 12)
            tasks.put([] { transcode_video(340e3); });
        else
            tasks.put([] { resize_photo(5e3); });
    tasks.close();
    first.join();
    second.join();
}
