/* A standing pool of four runs batches of tasks, and the main thread sums up each batch.
 * edits: simulate 50, outlier 100, tabulate 100 */
#include "channel.h"
#include "work.h"

#include <future>
#include <vector>

COMPUTES(simulate)
COMPUTES(outlier)
COMPUTES(tabulate)

int main()
{
    Channel<std::packaged_task<void()>> tasks(1000);
    std::vector<std::thread> pool;
    for (int i = 0; i < 4; i++)
        pool.emplace_back([&] {
            while (auto task = tasks.take())
                (*task)();
        });
    for (int batch = 0; batch < 6; batch++) {
        std::vector<std::future<void>> results;
        for (int i = 0; i < 24; i++) {
            std::packaged_task<void()> task([=] { i == 2 ? outlier(25e3) : simulate(3.5e3); });
            results.push_back(task.get_future());
            tasks.put(std::move(task));
        }
        for (auto &result : results)
            result.get();
        tabulate(16e3);
    }
    tasks.close();
    for (auto &thread : pool)
        thread.join();
}
