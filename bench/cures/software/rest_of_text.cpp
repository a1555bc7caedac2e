// A tokeniser copies the rest of its text after each word.
#include <cstdio>
#include <string>
#include <string_view>

int main()
{
    std::string text;
    for (int i = 0; i < 6000; i++)
        text += "word" + std::to_string(i) + " ";
    size_t letters = 0;
    for (int round = 0; round < 80; round++) {
#ifdef FIXED
        std::string_view rest = text;
#else
        std::string rest = text;
#endif
        for (size_t end; (end = rest.find(' ')) != rest.npos; letters += end)
            rest = rest.substr(end + 1); // cure: avoid-copy
    }
    printf("%zu\n", letters);
}
