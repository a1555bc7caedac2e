// A matrix class without a move constructor copies itself at each assignment.
#include <cstdio>
#include <utility>

struct Image {
    explicit Image(int count) : size(count), pixels(new float[count]())
    {
    }
    Image(const Image &other) : size(other.size), pixels(new float[other.size])
    {
        for (int i = 0; i < size; i++)
            pixels[i] = other.pixels[i];
    }
    ~Image()
    {
        delete[] pixels;
    }
    int size;
    float *pixels;
};

#ifdef FIXED
__attribute__((noinline)) float corners(const Image &image)
#else
__attribute__((noinline)) float corners(Image image)
#endif
{
    float sum = 0;
    for (int i = 0; i < image.size; i += 64)
        sum += image.pixels[i];
    return sum;
}

int main()
{
    Image image(16384);
    float total = 0;
    for (int i = 0; i < 120000; i++) {
        image.pixels[i % 16384] += 1;
        total += corners(image); // cure: avoid-copy
    }
    printf("%g\n", total);
}
