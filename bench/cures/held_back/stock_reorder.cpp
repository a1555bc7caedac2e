// A report reads two numbers from each of many records that are mostly text.
#include "../common.h"
#include <vector>

struct Details {
    char name[56], supplier[40], shelf[24];
};

struct Article {
    int in_stock, price;
#ifndef FIXED
    Details details; // cure: shrink-data
#endif
};

APART long value_below(const std::vector<Article> &articles, int level)
{
    long value = 0;
    for (const Article &item : articles)               // cure: shrink-data
        value += (item.in_stock < level) * item.price; // cure: shrink-data
    return value;
}

int main()
{
    std::vector<Article> articles(600000);
#ifdef FIXED
    std::vector<Details> details(articles.size());
#endif
    for (size_t i = 0; i < articles.size(); i++) {
        articles[i].in_stock = scramble(i) % 500;
        articles[i].price = 99 + i % 4000;
#ifdef FIXED
        Details &text = details[i];
#else
        Details &text = articles[i].details;
#endif
        snprintf(text.name, sizeof text.name, "Article %zu", i);
    }
    long total = 0;
    for (int level = 0; level < 90; level++)
        total += value_below(articles, level);
    printf("%ld\n", total);
}
