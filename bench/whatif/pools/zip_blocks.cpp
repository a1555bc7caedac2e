/* A reader, three workers and a writer that keeps the order, as in a parallel compressor.
 * edits: deflate 50, deflate 90, read_block 100 */
#include "channel.h"
#include "work.h"

#include <future>
#include <vector>

COMPUTES(read_block)
COMPUTES(deflate)
BLOCKS(write_block)

int main()
{
    Channel<std::promise<void>> blocks(4);
    Channel<std::future<void>> in_order(8);
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++)
        threads.emplace_back([&] {
            while (auto block = blocks.take()) {
                deflate(9e3);
                block->set_value();
            }
        });
    threads.emplace_back([&] {
        while (auto block = in_order.take()) {
            block->get();
            write_block(2000);
        }
    });
    for (int i = 0; i < 80; i++) {
        read_block(1200);
        std::promise<void> block;
        in_order.put(block.get_future());
        blocks.put(std::move(block));
    }
    blocks.close();
    in_order.close();
    for (auto &thread : threads)
        thread.join();
}
