/* Each short frame starts two threads, and joins them.
 * edits: physics 70, audio 100, present 100 */
#include "work.h"

#include <thread>

COMPUTES(physics)
COMPUTES(audio)
COMPUTES(present)

int main()
{
    for (int frame = 0; frame < 70; frame++) {
        std::thread first([] { physics(4500); }), second([] { audio(2500); });
        first.join();
        second.join();
        present(1200);
    }
}
