// The kind of each element of a document is found by trying one dynamic_cast after another.
#include "../common.h"
#include <memory>
#include <vector>

enum class Kind {
    Heading,
    Table,
    Figure,
    Paragraph
};

struct Element {
    explicit Element(Kind kind) : kind(kind)
    {
    }
    virtual ~Element() = default;
    Kind kind;
};
struct Block : Element {
    using Element::Element;
};
template <Kind K> struct Part : Block {
    static constexpr Kind tag = K;
    explicit Part(int size) : Block(K), size(size)
    {
    }
    int size;
};
using Heading = Part<Kind::Heading>;
using Table = Part<Kind::Table>;
using Figure = Part<Kind::Figure>;
using Paragraph = Part<Kind::Paragraph>;

template <class T> const T *as(const Element *element)
{
#ifdef FIXED
    return element->kind == T::tag ? static_cast<const T *>(element) : nullptr;
#else
    return dynamic_cast<const T *>(element); // cure: cheaper-call
#endif
}

static long height(const Element *element, int columns)
{
    if (auto heading = as<Heading>(element)) // cure: cheaper-call
        return 2 + (heading->size > columns);
    if (auto table = as<Table>(element)) // cure: cheaper-call
        return table->size + 2;
    if (auto figure = as<Figure>(element)) // cure: cheaper-call
        return figure->size * columns / 64;
    if (auto paragraph = as<Paragraph>(element)) // cure: cheaper-call
        return 1 + paragraph->size / columns;
    return 0;
}

int main()
{
    std::vector<std::unique_ptr<Element>> document;
    for (int i = 0; i < 5000; i++) {
        int size = scramble(i) % 400;
        if (i % 12 == 0)
            document.push_back(std::make_unique<Heading>(size));
        else if (i % 12 == 5)
            document.push_back(std::make_unique<Table>(size));
        else if (i % 12 == 9)
            document.push_back(std::make_unique<Figure>(size));
        else
            document.push_back(std::make_unique<Paragraph>(size));
    }
    long lines = 0;
    for (int columns = 20; columns < 1400; columns++)
        for (const auto &element : document)
            lines += height(element.get(), columns); // cure: cheaper-call
    printf("%ld\n", lines);
}
