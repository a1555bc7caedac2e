// Slow to compile, as much real C++ is.
#include <iostream>
#include <map>
#include <regex>

int main()
{
    std::map<std::string, int> counts;
    std::regex word("[a-z]+");
    for (std::string line; std::getline(std::cin, line);)
        for (std::sregex_iterator at(line.begin(), line.end(), word), end; at != end; ++at)
            counts[at->str()]++;
    std::cout << counts.size() << '\n';
}
