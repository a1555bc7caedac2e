/* Each node of a short-lived list comes from malloc. */
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *next;
    long value;
};

__attribute__((noinline)) struct node *build(long count)
{
    struct node *head = NULL;
    for (long i = 0; i < count; i++) {
#ifdef FIXED
        static struct node pool[100];
        struct node *node = &pool[i];
#else
        struct node *node = malloc(sizeof *node); /* cure: reuse-allocation */
#endif
        *node = (struct node){head, i};
        head = node;
    }
    return head;
}

__attribute__((noinline)) long consume(struct node *node)
{
    long sum = 0;
    for (struct node *next; node; node = next) {
        next = node->next;
        sum += node->value;
#ifndef FIXED
        free(node); /* cure: reuse-allocation */
#endif
    }
    return sum;
}

int main(void)
{
    long total = 0;
    for (int round = 0; round < 250000; round++)
        total += consume(build(100));
    printf("%ld\n", total);
}
