/* Adds up a list whose nodes lie in no order. */
#include "../common.h"

struct node {
    struct node *next;
    uint64_t value, spare[2];
};

APART uint64_t add_up(const struct node *node, size_t count)
{
    uint64_t sum = 0;
    for (; count--; node = node->next) /* cure: change-container */
        sum += node->value;            /* cure: change-container */
    return sum;
}

int main(void)
{
    static struct node nodes[1 << 20];
    size_t count = 1 << 20;
    for (size_t i = 0; i < count; i++)
#ifdef FIXED
        nodes[i] = (struct node){&nodes[(i + 1) % count], i << 20};
#else
        nodes[i] = (struct node){&nodes[(i * 1664525 + 1013904223) % count], i << 20};
#endif
    printf("%lu\n", add_up(nodes, hidden(5 * count)));
}
