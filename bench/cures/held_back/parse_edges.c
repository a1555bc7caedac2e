/* The three integers on each line of an edge list are read with sscanf. */
#include "../common.h"

enum {
    LINES = 5000,
    NODES = 1000
};

struct edge {
    long from, to, weight;
};

APART static void parse(char lines[][32], struct edge *edges)
{
    for (int i = 0; i < LINES; i++) {
        struct edge *e = &edges[i];
#ifdef FIXED
        char *rest;
        e->from = strtol(lines[i], &rest, 10);
        e->to = strtol(rest, &rest, 10);
        e->weight = strtol(rest, &rest, 10);
#else
        sscanf(lines[i], "%ld %ld %ld", &e->from, &e->to, &e->weight); /* cure: cheaper-call */
#endif
    }
}

APART static long shortest(const struct edge *edges, int source)
{
    long distance[NODES];
    for (int i = 0; i < NODES; i++)
        distance[i] = i == source ? 0 : 1000000;
    for (int pass = 0; pass < 100; pass++)
        for (const struct edge *e = edges; e < edges + LINES; e++)
            if (distance[e->from] + e->weight < distance[e->to])
                distance[e->to] = distance[e->from] + e->weight;
    return distance[NODES / 2];
}

int main(void)
{
    static char lines[LINES][32];
    static struct edge edges[LINES];
    for (int i = 0; i < LINES; i++)
        sprintf(lines[i], "%d %d %d", i % NODES, (int)(scramble(i) % NODES), i % 97 + 1);
    long total = 0;
    for (int request = 0; request < 400; request++) {
        lines[request][0] = '0' + request % 10;
        parse(lines, edges);
        total += shortest(edges, request);
    }
    printf("%ld\n", total);
}
