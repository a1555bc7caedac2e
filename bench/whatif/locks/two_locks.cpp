/* Two threads, a busy lock and a quiet one.
 * edits: rebalance 60, write_audit 100, price 100 */
#include "work.h"

#include <mutex>
#include <thread>

COMPUTES(price)
COMPUTES(rebalance)
COMPUTES(write_audit)

static std::mutex book, audit;

static void trade()
{
    for (int order = 0; order < 400; order++) {
        price(220);
        {
            std::lock_guard held(book);
            rebalance(500);
        }
        std::lock_guard held(audit);
        write_audit(60);
    }
}

int main()
{
    std::thread other(trade);
    trade();
    other.join();
}
