/* The engine has one thread. */
#include "base/system/parallel.h"

void parallel_for(size_t count, size_t rows, void (*work)(void *context, size_t index),
                  void *context)
{
    (void)rows;
    for (size_t i = 0; i < count; i++)
        work(context, i);
}
