// A getter returns its vector by value.
#include <cstdio>
#include <vector>

class Graph
{
  public:
    explicit Graph(size_t count) : edges(count)
    {
        for (size_t i = 0; i < count * 12; i++)
            edges[i % count].push_back(static_cast<unsigned>(i * 2654435761u % count));
    }
#ifdef FIXED
    const std::vector<unsigned> &neighbours(size_t node) const
#else
    std::vector<unsigned> neighbours(size_t node) const
#endif
    {
        return edges[node]; // cure: avoid-copy
    }

  private:
    std::vector<std::vector<unsigned>> edges;
};

int main()
{
    Graph graph(2000);
    std::vector<double> rank(2000, 1), next(2000);
    for (int step = 0; step < 7000; step++) {
        for (size_t node = 0; node < 2000; node++) {
            double sum = 0;
            for (unsigned other : graph.neighbours(node))
                sum += rank[other];
            next[node] = 0.15 + 0.07 * sum;
        }
        rank.swap(next);
    }
    printf("%g\n", rank[3]);
}
