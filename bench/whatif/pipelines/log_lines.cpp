/* Three stages pass thousands of small items through roomy queues.
 * edits: parse 50, enrich 100, format 100 */
#include "channel.h"
#include "work.h"

#include <thread>

COMPUTES(parse)
COMPUTES(enrich)
COMPUTES(format)

int main()
{
    Channel<int> parsed(64), enriched(64);
    std::thread middle([&] {
        while (auto line = parsed.take()) {
            enrich(15);
            enriched.put(*line);
        }
        enriched.close();
    });
    std::thread last([&] {
        while (enriched.take())
            format(20);
    });
    for (int line = 0; line < 6000; line++) {
        parse(65);
        parsed.put(line);
    }
    parsed.close();
    middle.join();
    last.join();
}
