// The kind of each shape is found by trying casts.
#include <cstdio>
#include <memory>
#include <vector>

struct Shape {
    explicit Shape(int given) : kind(given)
    {
    }
    virtual ~Shape() = default;
    int kind;
};
struct Round : Shape {
    using Shape::Shape;
};
struct Disc : Round {
    Disc() : Round(1)
    {
    }
};
struct Box : Shape {
    Box() : Shape(2)
    {
    }
};

int main()
{
    std::vector<std::unique_ptr<Shape>> shapes;
    for (int i = 0; i < 500; i++) {
        shapes.push_back(std::make_unique<Disc>());
        shapes.push_back(std::make_unique<Box>());
    }
    long boxes = 0;
    for (int round = 0; round < 20000; round++)
        for (const auto &shape : shapes)
#ifdef FIXED
            boxes += shape->kind == 2;
#else
            boxes += dynamic_cast<Box *>(shape.get()) != nullptr; // cure: cheaper-call
#endif
    printf("%ld\n", boxes);
}
