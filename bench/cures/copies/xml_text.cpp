// A document is rebuilt for each element that is added.
#include <cstdio>
#include <string>

int main()
{
    std::size_t size = 0;
    for (int document = 0; document < 150; document++) {
        std::string xml = "<rows>";
        for (int row = 0; row < 2500; row++)
#ifdef FIXED
            xml.append("<row id='")
                .append(std::to_string(row))
                .append("'>some text of a row</row>");
#else
            xml = xml + "<row id='" + std::to_string(row) +
                  "'>some text of a row</row>"; // cure: avoid-copy
#endif
        size += xml.size();
    }
    std::printf("%zu\n", size);
}
