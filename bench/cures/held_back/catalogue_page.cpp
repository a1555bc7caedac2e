// Renders a catalogue as HTML. Slow: the page so far is copied whenever a row is joined to it.
#include "../common.h"
#include <string>
#include <vector>

constexpr int PRODUCTS = 2000, PAGES = 160;

struct Product {
    std::string name;
    int stock;
};

APART std::string render(const std::vector<Product> &products)
{
    std::string page = "<table>\n";
    for (const Product &p : products) {
        std::string row = "<tr><td>" + p.name + "<td>" + std::to_string(p.stock) + "</tr>\n";
#ifdef FIXED
        page += row;
#else
        page = page + row; // cure: avoid-copy, reuse-allocation
#endif
    }
    return page + "</table>\n";
}

int main()
{
    std::vector<Product> products;
    for (int i = 0; i < PRODUCTS; i++)
        products.push_back({"Garden tool, model " + std::to_string(i), int(scramble(i) % 500)});
    size_t bytes = 0;
    for (int i = 0; i < PAGES; i++) {
        products[scramble(i) % PRODUCTS].stock += 1000;
        bytes += render(products).size();
    }
    printf("%zu bytes\n", bytes);
}
