/* Two sources feed one sink through a bounded queue.
 * edits: aggregate 60, read_sensor 50, read_camera 100 */
#include "queue.h"
#include "team.h"
#include "work.h"

BLOCKS(read_sensor)
COMPUTES(read_camera)
COMPUTES(aggregate)

static struct queue queue = {.capacity = 16};

static void *role(void *number)
{
    for (int item = 0; item < (number ? 100 : 200); item++)
        if (number) {
            (long)number == 1 ? read_sensor(2500) : read_camera(1800);
            put(&queue, item);
        } else {
            take(&queue);
            aggregate(2100);
        }
    return NULL;
}

int main(void)
{
    run_team(3, role);
}
