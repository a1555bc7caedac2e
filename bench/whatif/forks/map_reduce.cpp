/* Two phases of unequal pairs of threads, with a shuffle between them.
 * edits: map_logs 60, reduce_users 100, shuffle 50 */
#include "work.h"

#include <thread>

COMPUTES(map_logs)
COMPUTES(map_clicks)
COMPUTES(shuffle)
COMPUTES(reduce_pages)
COMPUTES(reduce_users)

int main()
{
    std::thread logs(map_logs, 170e3), clicks(map_clicks, 110e3);
    logs.join();
    clicks.join();
    shuffle(60e3);
    std::thread pages(reduce_pages, 90e3), users(reduce_users, 150e3);
    pages.join();
    users.join();
}
