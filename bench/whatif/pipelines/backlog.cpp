/* The queue has no limit, so the producer is done long before the consumer.
 * edits: upload 70, scan 50 */
#include "channel.h"
#include "work.h"

#include <thread>

COMPUTES(scan)
COMPUTES(upload)

int main()
{
    Channel<int> files(-1);
    std::thread consumer([&] {
        while (files.take())
            upload(4200);
    });
    for (int file = 0; file < 100; file++) {
        scan(2500);
        files.put(file);
    }
    files.close();
    consumer.join();
}
