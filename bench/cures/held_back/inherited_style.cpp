// Two threads walk up a shared tree with copies of shared pointers, and fight over their counts.
#include "../common.h"
#include <memory>
#include <thread>
#include <vector>

struct Widget {
    std::shared_ptr<Widget> parent;
    int indent = 0;
};

static int totalIndent(const std::shared_ptr<Widget> &widget)
{
    int indent = 0;
#ifdef FIXED
    for (const Widget *w = widget.get(); w; w = w->parent.get())
#else
    for (auto w = widget; w; w = w->parent) // cure: avoid-copy
#endif
        indent += w->indent; // cure: avoid-copy
    return indent;
}

int main()
{
    std::vector<std::shared_ptr<Widget>> widgets;
    for (int i = 0; i < 1000; i++) {
        widgets.push_back(std::make_shared<Widget>());
        widgets[i]->indent = scramble(i) % 9;
        if (i)
            widgets[i]->parent = widgets[(i - 1) / 3];
    }
    long totals[2] = {};
    auto paint = [&](int screen) {
        long sum = 0;
        for (int frame = 0; frame < 2500; frame++)
            for (const auto &widget : widgets)
                sum += totalIndent(widget) ^ frame; // cure: avoid-copy, hoist
        totals[screen] = sum;
    };
    std::thread left(paint, 0), right(paint, 1);
    left.join();
    right.join();
    printf("%ld %ld\n", totals[0], totals[1]);
}
