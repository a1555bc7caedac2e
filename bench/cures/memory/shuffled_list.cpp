// Nodes are linked in another order than they lie in.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

struct Node {
    Node *next;
    long value;
    char rest[48];
};
int main()
{
    std::vector<Node> nodes(1000000);
    std::vector<int> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
#ifndef FIXED
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
#endif
    for (std::size_t i = 0; i + 1 < order.size(); i++)
        nodes[order[i]].next = &nodes[order[i + 1]];
    long total = 0;
    for (int turn = 0; turn < 5; turn++)
        for (Node *at = &nodes[order[0]]; at; at = at->next) // cure: change-container
            total += at->value++;                            // cure: change-container
    std::printf("%ld\n", total);
}
