/* Tasks that need each other's futures, while the main thread has work of its own.
 * edits: load_orders 100, join_tables 50, draw_header 100 */
#include "work.h"

#include <future>

BLOCKS(fetch_rates)
COMPUTES(load_orders)
COMPUTES(load_customers)
COMPUTES(join_tables)
COMPUTES(draw_header)
COMPUTES(draw_table)

int main()
{
    auto rates = std::async(std::launch::async, fetch_rates, 120e3).share();
    auto orders = std::async(std::launch::async, load_orders, 170e3).share();
    auto joined = std::async(std::launch::async, [=] {
        load_customers(60e3);
        orders.get();
        rates.get();
        join_tables(110e3);
    });
    draw_header(40e3);
    joined.get();
    draw_table(50e3);
}
