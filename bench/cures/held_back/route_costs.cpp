// A recursive search takes the whole graph by value.
#include <cstdio>
#include <vector>

using Graph = std::vector<std::vector<int>>;
#ifdef FIXED
using GraphArgument = const Graph &;
#else
using GraphArgument = Graph;
#endif

static long routes(GraphArgument graph, int node, int depth)
{
    long found = node;
    if (depth)
        for (int next : graph[node])
            found += routes(graph, next, depth - 1); // cure: avoid-copy
    return found;
}

int main()
{
    Graph graph(60);
    for (int node = 0; node < 60; node++)
        graph[node] = {(node * 7 + 1) % 60, (node * 11 + 3) % 60, (node + 17) % 60};
    std::printf("%ld\n", routes(graph, 0, 11));
}
