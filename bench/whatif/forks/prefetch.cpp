/* The next batch is loaded by a future while this one is trained on.
 * edits: train 70, load_batch 50, augment 100 */
#include "work.h"

#include <future>

BLOCKS(load_batch)
COMPUTES(augment)
COMPUTES(train)

static void prepare()
{
    load_batch(9e3);
    augment(4e3);
}

int main()
{
    auto next = std::async(std::launch::async, prepare);
    for (int batch = 0; batch < 18; batch++) {
        next.get();
        next = std::async(std::launch::async, prepare);
        train(20e3);
    }
}
